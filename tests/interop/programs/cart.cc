// Built twice, with different flags, to give the same functions different symbols.
#include <cstdio>
#include <stdexcept>

namespace shop {
struct Cart {
    long count, price;
};

// The optimiser passes the members in place of the reference, and moves the throw away.
[[gnu::noinline]] static long total(const Cart &cart)
{
    if (cart.count < 0)
        throw std::range_error("count");
    return cart.count * cart.price;
}

[[gnu::noinline]] static long tax(long amount, long rate)
{
    return amount * rate / 100;
}

[[gnu::noinline]] static double tax(double amount)
{
    return amount * 0.2;
}

template <typename T> [[gnu::noinline]] T twice(T value)
{
    return value + value;
}
} // namespace shop

int main(int argc, char **)
{
    long total = shop::total({argc, argc + 3});
    std::printf("%ld %f\n", shop::twice(shop::tax(total, 20)), shop::twice(shop::tax(1.0 * total)));
}
