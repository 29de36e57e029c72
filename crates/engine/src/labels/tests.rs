use ndarray::Array2;
use proptest::prelude::*;
use rand::RngExt;

use super::*;
use crate::grid::{Label, Pixel, Point, Region};
use crate::testing::scenes::{awkward, random, shifted};
use crate::testing::{naive, seeded};

/// Every contact's length must be what a fresh count gives.
fn assert_contacts_hold(partition: &Partition) {
    let regions = partition.regions().to_owned();
    for [a, b] in naive::adjacent(&regions) {
        let pairs = naive::neighbors(regions.dim()).map(|sides| sides.map(|at| regions[at]));
        let length = pairs.filter(|&sides| sides == [a, b] || sides == [b, a]).count();
        assert_eq!(partition.contact(a, b), Some(length as u32));
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn runs_hold_the_map_its_borders_and_its_pieces(seed: u64) {
        let labels = awkward(seed);
        let runs = Runs::new(labels.view());
        prop_assert_eq!(runs.to_array(), &labels);
        let mut sides = 0;
        runs.for_each_border(|border| sides += border.span.x.len());
        let differing = naive::neighbors(labels.dim()).filter(|&[a, b]| labels[a] != labels[b]);
        prop_assert_eq!(sides, differing.count());
        let (pieces, ids) = runs.pieces();
        prop_assert_eq!(pieces.map.map(|piece| ids[piece]), runs);
        let shapes = naive::topology(&labels).shapes;
        prop_assert_eq!(ids.len(), shapes.values().map(|shape| shape[0]).sum::<usize>());
    }

    #[test]
    fn overlaps_and_contacts_agree_with_counting_pixels(seed: u64, shift in [-3..4isize, -3..4isize]) {
        let (first, second) = (awkward(seed), shifted(&awkward(seed), shift));
        let overlaps = Overlaps::of(&Runs::from(&first), &Runs::from(&second));
        let pixels = || first.iter().copied().zip(second.iter().copied());
        for &Overlap { ids, shared, areas } in overlaps.iter() {
            prop_assert_eq!(shared as usize, pixels().filter(|&both| both == ids).count());
            prop_assert_eq!(areas.0 as usize, pixels().filter(|both| both.0 == ids.0).count());
            prop_assert_eq!(areas.1 as usize, pixels().filter(|both| both.1 == ids.1).count());
        }
        prop_assert_eq!(overlaps.iter().map(|one| one.shared as usize).sum::<usize>(), first.len());
        let graph = Runs::from(&first).contact_lengths();
        let pairs = graph.all_edges().map(|(a, b, _)| [a.min(b), a.max(b)]);
        prop_assert_eq!(naive::adjacent(&first), pairs.collect());
    }

    #[test]
    fn a_flip_is_allowed_exactly_if_it_keeps_the_topology(seed: u64) {
        let small = awkward(seed);
        let small = small.slice(ndarray::s![..small.nrows().min(9), ..small.ncols().min(9)]);
        let (mut partition, mut random) = (Partition::new(small), random(seed));
        let before = naive::topology(&partition.regions().to_owned());
        for _ in 0..40 {
            let (y, x) = (random.random_range(0..small.nrows()), random.random_range(0..small.ncols()));
            let pixel = partition.pixel(Point::new(x, y));
            let to = partition.around(pixel)[random.random_range(0..8)];
            if to == OUTSIDE || to == partition.cells()[pixel] {
                continue;
            }
            let mut flipped = partition.regions().to_owned();
            flipped[(y, x)] = to;
            let keeps = naive::topology(&flipped) == before;
            prop_assert_eq!(partition.can_flip(pixel, to), keeps);
            prop_assert_eq!(partition.try_flip(pixel, to), keeps);
        }
        assert_contacts_hold(&partition);
    }

    #[test]
    fn reshaping_keeps_the_topology_counts_its_energy_and_can_be_undone(
        seed: u64,
        shift in [-3..4isize, -3..4isize],
    ) {
        let labels = awkward(seed);
        let mut partition = Partition::new(labels.view());
        let (mut wanted, mut done) = (Vec::new(), Reshaped::default());
        partition.differences(&shifted(&partition.regions().to_owned(), shift), &mut wanted);
        let weight = |a: Pixel, b: Pixel| ((a + b) % 7) as i64;
        let energy = |partition: &Partition| -> i64 {
            let pairs = naive::neighbors(labels.dim()).map(|pair| pair.map(|[y, x]| partition.pixel(Point::new(x, y))));
            let cut = pairs.filter(|&[a, b]| partition.cells()[a] != partition.cells()[b]);
            cut.map(|[a, b]| weight(a, b)).sum()
        };
        let before = energy(&partition);
        partition.reshape(&mut wanted, weight, &mut done);
        prop_assert_eq!(naive::topology(&partition.to_labels()), naive::topology(&labels));
        prop_assert_eq!(done.energy, energy(&partition) - before);
        partition.undo(&mut done);
        prop_assert_eq!(partition.to_labels(), labels);
        assert_contacts_hold(&partition);
    }
}

#[test]
fn a_corner_of_four_regions_can_move() {
    let quadrants = |column| {
        Array2::from_shape_fn((6, 8), |(y, x)| 2 * u32::from(y > 2) + u32::from(x > column))
    };
    let (mut partition, mut wanted) = (Partition::new(quadrants(2).mapv(Label).view()), Vec::new());
    partition.differences(&quadrants(5).mapv(Region), &mut wanted);
    partition.reshape(&mut wanted, |_, _| 0, &mut Reshaped::default());
    assert_eq!(partition.to_labels(), quadrants(5).mapv(Label));
}

#[test]
fn a_refused_pair_uses_up_neither_id() {
    let pairs = match_greedily([(1, 'a'), (1, 'b'), (2, 'a'), (2, 'b')]);
    assert_eq!(pairs, [(1, 'a'), (2, 'b')]);
}
