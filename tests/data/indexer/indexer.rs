//! A small text indexer with three kinds of job, each on a thread named after it.
//! Usage: indexer base|same|slower|faster|mix
use std::collections::BTreeMap;
use std::hint::black_box;

fn next(state: &mut u64) -> u64 {
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    *state
}

#[inline(never)]
fn make_words(seed: u64, count: usize) -> Vec<String> {
    let mut state = seed | 1;
    let mut word = |_| {
        let length = 3 + next(&mut state) % 8;
        (0..length).map(|_| (b'a' + (next(&mut state) % 26) as u8) as char).collect()
    };
    (0..count).map(&mut word).collect()
}

#[inline(never)]
fn checksum(words: &[String], passes: u32) -> u32 {
    let mut crc = !0u32;
    for _ in 0..passes {
        for byte in words.iter().flat_map(|word| word.bytes()) {
            crc ^= byte as u32;
            for _ in 0..8 {
                crc = (crc >> 1) ^ (0xedb88320 & (crc & 1).wrapping_neg());
            }
        }
    }
    crc
}

#[inline(never)]
fn count_words(words: &[String]) -> usize {
    let mut counts = BTreeMap::new();
    for word in words {
        *counts.entry(word.as_str()).or_insert(0) += 1;
    }
    counts.len()
}

#[inline(never)]
fn edit_distance(a: &[u8], b: &[u8]) -> usize {
    let mut row: [usize; 12] = std::array::from_fn(|j| j);
    for (i, x) in a.iter().enumerate() {
        let mut corner = std::mem::replace(&mut row[0], i + 1);
        for (j, y) in b.iter().enumerate() {
            let best = (corner + (x != y) as usize).min(row[j] + 1).min(row[j + 1] + 1);
            corner = std::mem::replace(&mut row[j + 1], best);
        }
    }
    row[b.len()]
}

/// Counts the words near each query. The optimisation skips those whose length rules them out.
#[inline(never)]
fn suggest(words: &[String], prune: bool) -> usize {
    let mut near = 0;
    for query in &words[..6] {
        for word in words {
            if !prune || word.len().abs_diff(query.len()) <= 1 {
                near += (edit_distance(query.as_bytes(), word.as_bytes()) <= 1) as usize;
            }
        }
    }
    near
}

#[inline(never)]
fn export(mut words: Vec<String>) -> usize {
    words.sort();
    words.iter().enumerate().map(|(i, word)| format!("{i:08} {word:?}\n").len()).sum()
}

fn main() {
    let arm = std::env::args().nth(1).expect("an arm");
    let (passes, prune) = (if arm == "slower" { 3 } else { 1 }, arm == "faster");
    let counts = if arm == "mix" { [150, 90, 420] } else { [300, 240, 120] };
    for (kind, count) in ["index", "search", "export"].into_iter().zip(counts) {
        let work = move || {
            for job in 0..count {
                let words = make_words(0x9e3779b97f4a7c15u64.wrapping_mul(job + 1), 2000);
                black_box(match kind {
                    "index" => checksum(&words, passes) as usize + count_words(&words),
                    "search" => suggest(&words, prune),
                    _ => export(words),
                });
            }
        };
        std::thread::Builder::new().name(kind.into()).spawn(work).unwrap().join().unwrap();
    }
}
