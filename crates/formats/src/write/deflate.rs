//! A zlib stream (RFC 1950 and 1951) written straight from runs.
//!
//! A general compressor must have every pixel laid out, and then finds the runs again. Here a run
//! is one pixel in literals and a match that repeats it, so the work is in proportion to the runs.

const ADLER_MODULUS: u64 = 65_521;
const SHORTEST_MATCH: usize = 3;
const LONGEST_MATCH: usize = 258;
const END_OF_BLOCK: usize = 256;

/// Bits in the order that they are written, lowest first.
#[derive(Clone, Copy)]
struct Codeword {
    bits: u32,
    count: u32,
}

impl Codeword {
    const fn then(self, next: Self) -> Self {
        Self { bits: self.bits | next.bits << self.count, count: self.count + next.count }
    }

    /// Huffman codes alone are written from their highest bit.
    const fn huffman(value: usize, count: u32) -> Self {
        Self { bits: (value as u32).reverse_bits() >> (32 - count), count }
    }

    /// In the fixed code of section 3.2.6.
    const fn symbol(symbol: usize) -> Self {
        match symbol {
            0..144 => Self::huffman(0x30 + symbol, 8),
            144..256 => Self::huffman(0x190 + symbol - 144, 9),
            256..280 => Self::huffman(symbol - 256, 7),
            _ => Self::huffman(0xc0 + symbol - 280, 8),
        }
    }

    /// Each four symbols have one more extra bit than the four before (section 3.2.5).
    const fn length(length: usize) -> Self {
        if length == LONGEST_MATCH {
            return Self::symbol(285);
        }
        let excess = length.saturating_sub(SHORTEST_MATCH);
        let count = (excess | 4).ilog2() - 2;
        let extra = Self { bits: excess as u32 & ((1 << count) - 1), count };
        Self::symbol(257 + 4 * count as usize + (excess >> count)).then(extra)
    }
}

/// The code of each byte, and of each length of a match.
static CODES: ([Codeword; 256], [Codeword; LONGEST_MATCH + 1]) = {
    let (mut literals, mut lengths) = ([Codeword::symbol(0); _], [Codeword::symbol(0); _]);
    let mut at = 0;
    while at < lengths.len() {
        literals[at % 256] = Codeword::symbol(at % 256);
        lengths[at] = Codeword::length(at);
        at += 1;
    }
    (literals, lengths)
};

pub(super) struct RunDeflater {
    out: Vec<u8>,
    pending: u64,
    pending_bits: u32,
    adler: [u64; 2],
}

impl RunDeflater {
    pub fn new() -> Self {
        // The zlib header, then the three bits that open a last block in the fixed code.
        Self { out: vec![0x78, 0x01], pending: 0b011, pending_bits: 3, adler: [1, 0] }
    }

    /// Appends a pixel of up to four bytes, from 1 to 65,535 times.
    #[inline]
    pub fn repeat<const SIZE: usize>(&mut self, pixel: [u8; SIZE], times: usize) {
        self.add_to_checksum(&pixel, times as u64);
        let literals = if SIZE * (times - 1) < SHORTEST_MATCH { times } else { 1 };
        for _ in 0..literals {
            pixel.iter().for_each(|&byte| self.write(CODES.0[usize::from(byte)]));
        }
        let mut left = SIZE * (times - literals);
        while left > 0 {
            // What a match leaves over must be long enough for another.
            let length =
                if left > LONGEST_MATCH { LONGEST_MATCH.min(left - SHORTEST_MATCH) } else { left };
            self.write(CODES.1[length].then(Codeword::huffman(SIZE - 1, 5)));
            left -= length;
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.write(Codeword::symbol(END_OF_BLOCK));
        self.out.extend(&self.pending.to_le_bytes()[..self.pending_bits.div_ceil(8) as usize]);
        self.out.extend(self.adler.iter().rev().flat_map(|&sum| (sum as u16).to_be_bytes()));
        self.out
    }

    #[inline]
    fn write(&mut self, code: Codeword) {
        self.pending |= u64::from(code.bits) << self.pending_bits;
        self.pending_bits += code.count;
        if self.pending_bits >= 32 {
            self.out.extend((self.pending as u32).to_le_bytes());
            self.pending >>= 32;
            self.pending_bits -= 32;
        }
    }

    /// Adler-32 is the sum of the bytes and the sum of those sums, so a run has a closed form.
    #[inline]
    fn add_to_checksum(&mut self, pixel: &[u8], times: u64) {
        let (sum, sum_of_sums) = pixel.iter().fold((0, 0), |(sum, sums), &byte| {
            (sum + u64::from(byte), sums + sum + u64::from(byte))
        });
        let [low, high] = self.adler;
        let carried = pixel.len() as u64 * (times * low + sum * (times * (times - 1) / 2));
        self.adler = [low + times * sum, high + times * sum_of_sums + carried];
        self.adler = self.adler.map(|sum| sum % ADLER_MODULUS);
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    fn inflates_to_its_runs<const SIZE: usize>() {
        let (mut deflater, mut wanted) = (RunDeflater::new(), Vec::new());
        for times in (1..=800).chain([65_535]) {
            let pixel = std::array::from_fn::<_, SIZE, _>(|at| (times + 97 * at) as u8);
            deflater.repeat(pixel, times);
            wanted.extend(pixel.repeat(times));
        }
        let mut found = Vec::new();
        flate2::read::ZlibDecoder::new(&deflater.finish()[..]).read_to_end(&mut found).unwrap();
        assert!(found == wanted);
    }

    #[test]
    fn every_byte_and_length_inflates_with_the_right_checksum() {
        inflates_to_its_runs::<1>();
        inflates_to_its_runs::<2>();
        inflates_to_its_runs::<4>();
    }
}
