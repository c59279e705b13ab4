//! Enciphers blocks by rounds of table look-ups, as AES does.

use crate::suite::prelude::*;

type Block = [u32; 4];

#[device]
fn encipher(block: Block, table: &[u32], keys: &[Block]) -> Block {
    keys.iter().fold(block, |state, key| {
        let byte = |column: usize, row: usize| state[(column + row) % 4].to_le_bytes()[row] as usize;
        std::array::from_fn(|column| {
            (0..4).fold(key[column], |word, row| word ^ table[byte(column, row)].rotate_left(8 * row as u32))
        })
    })
}

#[kernel]
fn encipher_all(item: Item, out: &mut [Block], blocks: &[Block], table: &[u32], keys: &[Block]) {
    out[item.id()] = encipher(blocks[item.id()], table, keys);
}

pub(super) const CUDA: &str = "
KERNEL plain(uint4* restrict out, const uint4* restrict blocks, const uint32_t* restrict table,
             const uint32_t* restrict keys, int rounds, int n) {
    int i = id_x();
    if (i >= n) return;
    uint32_t state[] = {blocks[i].x, blocks[i].y, blocks[i].z, blocks[i].w}, next[4];
    for (int round = 0; round < rounds; round++) {
        for (int column = 0; column < 4; column++) {
            next[column] = keys[4 * round + column];
            for (int row = 0; row < 4; row++) {
                uint32_t entry = table[state[(column + row) % 4] >> 8 * row & 255];
                next[column] ^= __funnelshift_l(entry, entry, 8 * row);
            }
        }
        for (int column = 0; column < 4; column++) state[column] = next[column];
    }
    out[i] = {state[0], state[1], state[2], state[3]};
}
";

pub(super) fn run(bench: &Bench) -> Result<Times> {
    let (n, rounds) = (bench.size(2_000_000, 20_000, 3), bench.size(10, 10, 2));
    let words = |len, salt: u64| bench.input(len, |i| [0, 1, 2, 3].map(|k| bits(4 * i + k, salt) as u32));
    let (blocks, keys, table) = (words(n, 1)?, words(rounds, 2)?, bench.input(256, |i| bits(i, 3) as u32)?);
    bench.compare(Case {
        output: Buffer::zeroed(n),
        tolerance: 0.0,
        ours: &|out| bench.queue.parallel_for(n, encipher_all(out, &blocks.device, &table.device, &keys.device)),
        rayon: &|out| fill(out, |i| encipher(blocks.host[i], &table.host, &keys.host)),
        grids: &[grid([n], [256])],
        arguments: &[&blocks, &table, &keys, &rounds, &n],
    })
}
