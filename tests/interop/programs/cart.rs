// Built several times, with different metadata and manglings.
use std::fmt;

struct Cart(u64);

impl fmt::Display for Cart {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.0)
    }
}

fn total(count: u64) -> u64 {
    (0..count).map(|n| n * 3).sum()
}

fn main() {
    println!("{}", Cart(total(std::env::args().count() as u64)));
}
