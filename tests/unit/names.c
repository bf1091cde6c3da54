/* Mangled names are expected to read as c++filt and rustc's backtraces print them. */
#include "query/tree/names/names.h"
#include "query/tree/names/rule_set.h"
#include "tests/support/unit.h"

static void gives(const char *raw, const char *clean)
{
    assert_str(pdb_clean_name(arena, pdb_str_of(raw)), clean);
    assert_str(pdb_clean_name(arena, pdb_str_of(clean)), clean);
}

static void stays(const char *raw)
{
    gives(raw, raw);
}

static void each_rule_gives_its_example(void **state)
{
    (void)state;
    const struct pdb_name_rule *tables[] = {pdb_name_rules, pdb_root_rules, pdb_path_rules,
                                            pdb_place_rules};
    struct pdb_cleaner *cleaner = pdb_cleaner_new(arena);
    for (size_t i = 0; i < PDB_COUNT(tables); i++) {
        for (const struct pdb_name_rule *rule = tables[i]; rule->pattern; rule++) {
            const char *texts[] = {rule->example, rule->result};
            for (size_t j = 0; j < PDB_COUNT(texts); j++)
                assert_str(
                    tables[i] == pdb_path_rules
                        ? pdb_clean_path(cleaner, pdb_str_of(texts[j]))
                        : pdb_clean(cleaner, pdb_str_of(texts[j]), tables[i] == pdb_root_rules)
                              .text,
                    rule->result);
            const struct pdb_name_rule alone[] = {*rule, {0}};
            const struct pdb_regex *match;
            if (!pdb_rule_set_find(pdb_rule_set_new(arena, alone), pdb_str_of(rule->example),
                                   &match))
                fail_msg("%s is not the example of its own rule", rule->example);
        }
    }
}

static void what_someone_wrote_stays(void **state)
{
    (void)state;
    static const char *const names[] = {
        "main.(*Cart).Price",
        "example.com/shop/v2.run.func1.2",
        "main.init.0",
        "_start",
        "[unknown]",
        "(idle)",
        "P256",
        "T1",
        "Tab",
        "sha-256",
        "kworker/u8:1",
        "10.0.0.1:8080",
        "Worker 1",
        "Thread 2",
        "get (api/v1/views.py)",
        "solve (days/01/main.py)",
        "step__2",
        "[libc.so.6]",
        "operator[]",
        "at(int)[3]",
        "user@HOST",
        "-[Cart addItem:count:]",
        "sha256",
        "utf8_decode",
        "thread_1000",
        "set_pid 4",
        "Script:run",
        "i--1",
        "shard:1",
        "cart.lua:12",
        "camlCart__fun_1234",
        "get (api/1.0/views.py)",
        "get (/app/api/2.0/views.py)",
        "get (/app/versions/v1/views.py)",
        "up (migrations/20240101/main.py)",
        "sign (/app/ed25519/core.py)",
        "load (/app/tmpl_engine/core.py)",
    };
    for (size_t i = 0; i < PDB_COUNT(names); i++)
        stays(names[i]);
}

static void only_a_process_loses_its_number_as_a_root(void **state)
{
    (void)state;
    static const char *const roots[][2] = {
        {"sha-256", "sha-256"},
        {"P384", "P384"},
        {"P1", "process"},
        {"app [4711]", "app"},
        {"<0.123.0>", "process"},
        {"PID: 4711", "PID"},
        {"Process 4711 Thread 0:4712", "Process Thread"},
        {"Thread_4711234: worker", "Thread: worker"},
        {"Thread (4712) (.NET Finalizer)", "Thread (.NET Finalizer)"},
    };
    struct pdb_cleaner *cleaner = pdb_cleaner_new(arena);
    for (size_t i = 0; i < PDB_COUNT(roots); i++)
        assert_str(pdb_clean(cleaner, pdb_str_of(roots[i][0]), true).text, roots[i][1]);
}

static void cpp(void **state)
{
    (void)state;
    gives("_ZN4shop4Cart5priceEi", "shop::Cart::price(int)");
    gives("_ZNK4shop4Cart5priceEd", "shop::Cart::price(double) const");
    gives("__ZN4shop4Cart5priceEi", "shop::Cart::price(int)");
    gives("_Z3maxIiET_S0_S0_", "int max<int>(int, int)");
    gives("_Z1fv.isra.0.cold+0x1a", "f()");
    gives("_Z1fv.llvm.4F1A99C2_[k]", "f()");
    gives("_Z1fv@plt", "f()@plt");
    gives("_Z1fv._omp_fn.1", "f() [clone ._omp_fn.1]");
    gives("f() [clone .constprop.0] [clone .cold]", "f()");
    gives("f() (.llvm.123)", "f()");
    stays("main::{lambda(int)#2}::operator()(int) const");
    stays("JS::Call");
    stays("Cart::operator+");
    stays("_Zebra");
    stays("_Read");
}

static void clones_offsets_and_marks(void **state)
{
    (void)state;
    gives("send.isra.102.part.103_[k]", "send");
    gives("send.lto_priv.0+0x1f/0x90", "send");
    gives("send.cold.7", "send");
    gives("send.part.0.cold", "send");
    gives("PyObject_Call.cold", "PyObject_Call");
    gives("Cart::price.cold", "Cart::price");
    gives("memcpy@@GLIBC_2.14", "memcpy");
    gives("0x00007f3a12bc4d10", "[unknown]");
    gives("[perf-4711.map]", "[perf.map]");
    gives("libc.so.1`send.cold", "libc.so.1`send");
    gives("Cart::total(int):12", "Cart::total(int)");
    stays("0x401a2c");
    stays("main.cold");
    stays("example.com/cache.cold");
    stays("App.cold");
    stays("main.part");
    stays("_[k]");
}

static void rust(void **state)
{
    (void)state;
    const char *drop = "<alloc::vec::Vec<T> as core::ops::Drop>::drop";
    gives("_ZN60_$LT$alloc..vec..Vec$LT$T$GT$$u20$as$u20$core..ops..Drop$GT$4drop"
          "17h0123456789abcdefE.llvm.99",
          drop);
    gives("_$LT$alloc..vec..Vec$LT$T$GT$$u20$as$u20$core..ops..Drop$GT$::drop::h0123456789abcdef",
          drop);
    gives("shop::run::_$u7b$$u7b$closure$u7d$$u7d$", "shop::run::{{closure}}");
    gives("shop::run::h0123456789abcdef.llvm.12+0x4", "shop::run");
    gives("_RNvCs1234abcDEF_4shop3run", "shop::run");
    gives("shop[3c1c0a9e5f7b2d41]::run", "shop::run");
    gives("_RNCNvCs1234abcDEF_4shop3runs_0B3_", "shop::run::{closure#1}");
    gives("_RNvCs1FGabcdDG123_4shop11CFGBuildFZx", "shop::CFGBuildFZx");
    gives("_RINvC1a1fFG_RL0_hEuE", "a::f::<for<'a> fn(&'a u8)>");
    stays("_RNvMINvC1a1bFGZZZZZZZZZZ_EuEu1f"); /* binds 62^10 lifetimes */
    stays("shop::hash");
}

static void jvm(void **state)
{
    (void)state;
    gives("a.B$$Lambda$14/0x0000000800c03000.run", "a.B$$Lambda.run");
    gives("a.B$$Lambda$14+0x0000000800c03000.1831932724.run", "a.B$$Lambda.run");
    gives("a.B$$Lambda$2178.2095669414.apply_[j]", "a.B$$Lambda.apply");
    gives("a.B$$Lambda.0x00007f1c2c001a00.accept", "a.B$$Lambda.accept");
    gives("La/B$$Lambda$7/123456;::run", "La/B$$Lambda;::run");
    gives("java.lang.invoke.LambdaForm$DMH.1175962212.invoke",
          "java.lang.invoke.LambdaForm$DMH.invoke");
    gives("a.Hidden/0x0000000800c03000.run", "a.Hidden.run");
    gives("sun.reflect.GeneratedMethodAccessor42.invoke",
          "sun.reflect.GeneratedMethodAccessor.invoke");
    gives("jdk.proxy2.$Proxy17.find", "jdk.proxy.$Proxy.find");
    gives("a.B.access$100", "a.B.access$");
    gives("a.B$$EnhancerBySpringCGLIB$$1a2b3c4d.save", "a.B$$EnhancerBySpringCGLIB.save");
    gives("libzstd-jni-8261937465019283746.so.compress", "libzstd-jni-.so.compress");
    gives("snappy-1.1.8-d1f9bd24-4cc8-4571-b71c-1698b83f1af1-libsnappyjava.so",
          "snappy-1.1.8-libsnappyjava.so");
    gives("[main tid=4711]", "[main]");
    stays("a.B.lambda$main$0");
    gives("a.b$f$fn__12$fn__13.invoke", "a.b$f$fn$fn.invoke");
    gives("a/b$f$iter__7__11$fn__12.invoke_[j]", "a/b$f$iter$fn.invoke");
    gives("a.b$seq__5467.invokeStatic:139", "a.b$seq.invokeStatic");
    gives("a/B.f(La/C;)V:7", "a/B.f(La/C;)V");
    gives("a/B.f_[j]:7", "a/B.f");
    gives("a.Café.f-impl:7", "a.Café.f-impl");
    gives("java.base@17/a.B.run(B.java:8)", "java.base@17/a.B.run(B.java)");
    gives("a.b$fn__12", "a.b$fn");
    gives("a.b/f/fn--12/fn--13", "a.b/f/fn/fn");
    stays("a.B$1.run");
    stays("a.B$C$D.run");
}

static void scripting_languages(void **state)
{
    (void)state;
    gives("split (rich/text.py:1090)", "split (rich/text.py)");
    gives("/app/a.py:split:12", "/app/a.py:split");
    gives("each - lib/a.rb:12", "each - lib/a.rb");
    gives("thread (0x7F3A12BC): MainThread", "thread: MainThread");
    gives("LazyCompile:~price /app/cart.js:12", "price /app/cart.js");
    gives("JS:*price /app/cart.js:14:3", "price /app/cart.js");
    gives("JS:^ /app/cart.js:14:3", "(anonymous) /app/cart.js:*:3");
    gives("(anonymous) (cart.js:14:3)", "(anonymous) (cart.js:*:3)");
    gives("<frozen a._b>:load:1187", "<frozen a._b>:load");
    gives("C:\\app\\a.py:f:7", "C:\\app\\a.py:f");
    gives("JS:~read node:fs:12:3", "read node:fs");
    gives("f (<string>:1)", "f (<string>)");
    gives("<anonymous> (cart.js:14:3)", "<anonymous> (cart.js:*:3)");
    gives("cart.rb:12:in 'Cart#total'", "cart.rb:in 'Cart#total'");
    gives("call - Rakefile:12", "call - Rakefile");
    gives("f (/tmp/ipykernel_4711/17.py:3)", "f (17.py)");
    gives("f (/srv/releases/41/cart.pyx)", "f (cart.pyx)");
    stays("RegExp:a+[0-9]*");
}

static void any_bytes_are_kept(void **state)
{
    (void)state;
    struct pdb_str clean = pdb_clean_name(arena, PDB_STR("a_[k]\0\xff.isra.0"));
    assert_true(pdb_str_equal(clean, PDB_STR("a_[k]\0\xff")));
    assert_int_equal(pdb_clean_name(arena, (struct pdb_str){0}).len, 0);
}

static const char *repeated(const char *head, const char *part, int times, const char *tail)
{
    struct pdb_buf text = {.arena = arena};
    pdb_buf_text(&text, head);
    for (int i = 0; i < times; i++)
        pdb_buf_text(&text, part);
    pdb_buf_text(&text, tail);
    return text.ptr;
}

static void long_symbols(void **state)
{
    (void)state;
    gives(repeated("_ZN", "5outer", 300, "1fEv"), repeated("", "outer::", 300, "f()"));
    stays(repeated("f", ".isra.0", 10000, ""));
    stays(repeated("_Z1f", "P", 8000, "i"));
    stays(repeated("_Z1f", "P", 100000, "i"));
    stays(repeated("_RINvC1a1f", "R", 8000, "uE"));
    /* Each parameter names the one before it twice. */
    struct pdb_buf doubling = {.arena = arena};
    pdb_buf_text(&doubling, "_Z1f1AIiE");
    for (const char *id = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *id; id++)
        pdb_buf_printf(&doubling, "S_IS%c_S%c_E", *id, *id);
    stays(doubling.ptr);
    stays(pdb_format(arena, "_Z1fDp1AIS_IiE%sE", doubling.ptr + strlen("_Z1f1AIiE")).ptr);
    gives("_Z1fIJidEEvDpT_", "void f<int, double>(int, double)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_rule_gives_its_example),
        TEST(what_someone_wrote_stays),
        TEST(only_a_process_loses_its_number_as_a_root),
        TEST(cpp),
        TEST(clones_offsets_and_marks),
        TEST(rust),
        TEST(jvm),
        TEST(scripting_languages),
        TEST(any_bytes_are_kept),
        TEST(long_symbols),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
