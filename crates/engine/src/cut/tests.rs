use ndarray::Array2;
use petgraph::algo::{dijkstra, ford_fulkerson};
use petgraph::graph::{DiGraph, NodeIndex, UnGraph};
use proptest::prelude::*;
use rand::RngExt;

use super::band::{BLOCKED, DEAREST};
use super::paths::{UNREACHED, WINDOWS, Windows};
use super::{Band, cut};
use crate::Cancel;
use crate::grid::Point;
use crate::labels::Partition;
use crate::testing::scenes::{awkward, random};
use crate::testing::{naive, seeded};

fn noise(dim: (usize, usize), seed: u64) -> Array2<u8> {
    let mut random = random(seed);
    Array2::from_shape_fn(dim, |_| random.random())
}

/// The least energy of any labeling with the same outermost pixels, from petgraph's max-flow.
fn minimum_cut(partition: &Partition, band: &Band) -> u32 {
    let (height, width) = partition.dim();
    let node = |[y, x]: [usize; 2]| {
        let is_outermost = y % (height - 1) == 0 || x % (width - 1) == 0;
        if is_outermost { partition.regions()[[y, x]].0 } else { (2 + y * width + x) as u32 }
    };
    let edges = naive::neighbors((height, width)).filter(|&[a, b]| node(a) != node(b)).flat_map(
        |[a, b]| {
            let weight = band.weight(
                partition.pixel(Point::new(a[1], a[0])),
                partition.pixel(Point::new(b[1], b[0])),
            ) as u32;
            [(node(a), node(b), weight), (node(b), node(a), weight)]
        },
    );
    ford_fulkerson(&DiGraph::<(), u32>::from_edges(edges), 0.into(), 1.into()).0
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn every_window_gets_dijkstras_distances(seed: u64, size in [2..14usize, 2..14usize]) {
        let ([columns, rows], mut random) = (size, random(seed));
        let mut windows = Windows::default();
        windows.reset(size);
        let corner = |[y, x]: [usize; 2]| (y + 1) * columns + x;
        let cases: [_; WINDOWS] = std::array::from_fn(|window| {
            let costs = Array2::from_shape_fn((rows, columns), |_| {
                if random.random_bool(0.1) { BLOCKED } else { random.random_range(1..=DEAREST) }
            });
            let ends = [(); 2].map(|()| corner([rows, columns].map(|side| random.random_range(0..side - 1))));
            windows.fill(window, columns, 1, costs.as_slice().unwrap());
            windows.aim(window, ends);
            (costs, ends)
        });
        windows.spread(20);
        for (window, (costs, [source, goal])) in cases.into_iter().enumerate() {
            let mut graph = UnGraph::<(), u16>::default();
            (0..(rows + 1) * columns).for_each(|_| _ = graph.add_node(()));
            for [from, to] in naive::neighbors((rows - 1, columns - 1)) {
                let flanks = [costs[to], costs[[from[0] + 1, from[1] + 1]]];
                if !flanks.contains(&BLOCKED) {
                    let [from, to] = [from, to].map(|at| NodeIndex::new(corner(at)));
                    graph.add_edge(from, to, u16::from(flanks[0] + flanks[1]));
                }
            }
            let exact = dijkstra(&graph, NodeIndex::new(source), None, |edge| *edge.weight());
            let exact = |corner| exact.get(&NodeIndex::new(corner)).copied().unwrap_or(UNREACHED);
            prop_assert_eq!(windows.distance(window, goal), exact(goal));
            for corner in 0..graph.node_count() {
                let found = windows.distance(window, corner);
                prop_assert!(found == exact(corner) || exact(corner) >= exact(goal).saturating_add(20));
                prop_assert!(found >= exact(corner));
            }
        }
    }


    #[test]
    fn a_boundary_between_two_regions_becomes_the_minimum_cut(seed: u64, height in 3..16usize, start in 2..8usize) {
        let labels = Array2::from_shape_fn((height, 10), |(_, x)| crate::Label(u32::from(x >= start)));
        let mut partition = Partition::new(labels.view());
        let band = Band::new(&partition, &noise(labels.dim(), seed), Some(10));

        let energies = cut(&mut partition, &band, &Cancel::default()).unwrap();
        let energy = band.energy_of(&partition.runs().map);
        prop_assert_eq!(energy, i64::from(minimum_cut(&partition, &band)));
        prop_assert_eq!(energies.last(), Some(&(energy as f64 / f64::from(2 * DEAREST))));
    }

    #[test]
    fn a_cut_lowers_the_energy_within_the_band_and_keeps_the_topology(seed: u64, width in 1..7usize) {
        let labels = awkward(seed);
        let mut partition = Partition::new(labels.view());
        let band = Band::new(&partition, &noise(labels.dim(), seed), Some(width as u32));
        let energies = cut(&mut partition, &band, &Cancel::default()).unwrap();
        prop_assert!(energies.is_sorted_by(|before, after| after <= before));
        let energy = band.energy_of(&partition.runs().map) as f64 / f64::from(2 * DEAREST);
        prop_assert_eq!(energies.last(), Some(&energy));
        let result = partition.to_labels();
        prop_assert_eq!(naive::topology(&result), naive::topology(&labels));
        for ((y, x), label) in result.indexed_iter().filter(|&(at, label)| labels[at] != *label) {
            let is_near = |(row, column): (usize, usize)| row.abs_diff(y).pow(2) + column.abs_diff(x).pow(2) <= width * width;
            prop_assert!(labels.indexed_iter().any(|(at, old)| old == label && is_near(at)));
        }
    }
}
