//! COCO's text form of a mask's run lengths.
//!
//! From the fourth on, a run is given as its difference from the one two before. A number is
//! signed, five bits to a character from the lowest, with a sixth bit that says more will follow.

const FIRST_CHARACTER: u8 = b'0';
const MORE: u8 = 0x20;

fn base(runs: &[usize], index: usize) -> i64 {
    if index > 2 { runs[index - 2] as i64 } else { 0 }
}

pub(super) fn encode(runs: &[usize]) -> String {
    let mut text = String::new();
    for (index, &run) in runs.iter().enumerate() {
        let mut number = run as i64 - base(runs, index);
        while !(-16..16).contains(&number) {
            text.push(char::from(FIRST_CHARACTER + MORE + (number & 31) as u8));
            number >>= 5;
        }
        text.push(char::from(FIRST_CHARACTER + (number & 31) as u8));
    }
    text
}

pub(super) fn decode(text: &str) -> Option<Vec<usize>> {
    let digits = text
        .bytes()
        .map(|byte| byte.checked_sub(FIRST_CHARACTER).filter(|&digit| digit < 2 * MORE));
    let digits: Vec<u8> = digits.collect::<Option<_>>()?;
    let mut runs = Vec::new();
    for number in digits.split_inclusive(|&digit| digit < MORE) {
        let (&top, rest) =
            number.split_last().filter(|(top, rest)| **top < MORE && rest.len() < 8)?;
        let signed = i64::from((top << 3) as i8 >> 3);
        let number =
            rest.iter().rev().fold(signed, |number, &digit| number << 5 | i64::from(digit & 31));
        runs.push(u32::try_from(number + base(&runs, runs.len())).ok()? as usize);
    }
    Some(runs)
}
