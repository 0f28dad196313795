// Spends its time in the standard library, under a function and a trait method of its own.
use std::collections::HashMap;

trait Tally {
    fn tally(&self) -> usize;
}

impl Tally for Vec<u32> {
    #[inline(never)]
    fn tally(&self) -> usize {
        let mut counts = HashMap::new();
        for value in self {
            *counts.entry(value % 4096).or_insert(0) += 1;
        }
        counts.len()
    }
}

mod core {
    #[inline(never)]
    pub fn shuffled(seed: u32) -> Vec<u32> {
        let mut values: Vec<u32> = (seed..200_000).map(|i| i.wrapping_mul(2654435761)).collect();
        values.sort();
        values
    }
}

fn main() {
    println!("{}", (0..8).map(|seed| core::shuffled(seed).tally()).sum::<usize>());
}
