//! Topological numbers (Bertrand 1994): what flipping one pixel does, judged from the eight around it.
//!
//! The shape is 4-connected and the rest 8-connected.

/// Which of a pixel's eight neighbors belong to a shape. Bit `i` stands for [`Self::OFFSETS`]`[i]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Neighborhood(pub u8);

/// The bits of the four neighbors that share a side with the pixel.
pub const SIDES: u8 = 0b0101_0101;

/// For each neighborhood: its sides, and whether it is simple.
static FACTS: [(u8, bool); 256] = {
    let (mut facts, mut bits) = ([(0, false); 256], 0);
    while bits < 256 {
        let around = Neighborhood(bits as u8);
        let is_simple =
            around.shape_pieces().is_power_of_two() && around.outside_pieces().is_power_of_two();
        facts[bits] = ((around.0 & SIDES).count_ones() as u8, is_simple);
        bits += 1;
    }
    facts
};

impl Neighborhood {
    /// `(dx, dy)`, clockwise from east. Even entries share a side with the pixel.
    pub const OFFSETS: [(isize, isize); 8] =
        [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)];

    /// Asks `belongs` about each entry of [`Self::OFFSETS`], by index.
    #[inline]
    pub fn from_fn(mut belongs: impl FnMut(usize) -> bool) -> Self {
        Self((0..8).fold(0, |bits, i| bits | u8::from(belongs(i)) << i))
    }

    /// Where `id` is among the eight.
    #[inline]
    pub fn of<T: Copy + Eq>(around: &[T; 8], id: T) -> Self {
        Self::from_fn(|i| around[i] == id)
    }

    /// How many of the four side neighbors belong to the shape.
    #[inline]
    pub fn sides(self) -> u32 {
        u32::from(FACTS[usize::from(self.0)].0)
    }

    /// One bit, on a side neighbor, for each local piece of the shape that touches the pixel.
    #[inline]
    pub const fn shape_pieces(self) -> u8 {
        let bits = self.0;
        if bits == u8::MAX {
            return 1;
        }
        // A side starts a piece unless it continues the last side through the corner between them.
        bits & SIDES & !(bits.rotate_left(1) & bits.rotate_left(2))
    }

    /// One bit for each local piece of what is not the shape.
    #[inline]
    pub const fn outside_pieces(self) -> u8 {
        let outside = !self.0;
        // Two sides touch diagonally, whatever the corner between them is.
        let linked = outside | (outside.rotate_left(1) & outside.rotate_right(1) & !SIDES);
        if linked == u8::MAX {
            return 1;
        }
        linked & !linked.rotate_left(1)
    }

    /// T4 of the shape.
    #[inline]
    pub fn shape_number(self) -> u32 {
        self.shape_pieces().count_ones()
    }

    /// T8 of the rest.
    #[inline]
    pub fn outside_number(self) -> u32 {
        self.outside_pieces().count_ones()
    }

    /// Whether the pixel can join or leave the shape with its pieces and holes unchanged.
    #[inline]
    pub fn is_simple(self) -> bool {
        FACTS[usize::from(self.0)].1
    }
}
