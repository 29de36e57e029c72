//! The shape of least energy, as a minimum cut.
//!
//! Augmenting paths come from two search trees that are repaired instead of rebuilt (Boykov and
//! Kolmogorov 2004). The flow is kept when a bias is added, so a family of cuts costs little more
//! than the first.

use std::collections::VecDeque;

use super::clock::Clock;
use super::energy::Energy;
use crate::grid::{FramedGrid, Mask, opposite};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tree {
    Neither,
    Source,
    Sink,
}

/// Values of `FlowNode::parent` beyond the eight directions.
const TERMINAL: u8 = 8;
const ORPHAN: u8 = 9;

#[derive(Clone, Copy)]
struct FlowNode {
    /// Unused capacity from the source if positive, and to the sink if negative.
    supply: f32,
    /// The augmentation at which `depth` was last known to lead to a terminal.
    checked: u32,
    depth: u32,
    tree: Tree,
    parent: u8,
    active: bool,
}

pub struct MaxFlow {
    grid: FramedGrid,
    nodes: Vec<FlowNode>,
    /// Unused capacity toward each neighbor.
    spare: Vec<[f32; 8]>,
    active: VecDeque<usize>,
    orphans: VecDeque<usize>,
    augmentations: u32,
}

impl MaxFlow {
    pub fn new(model: &Energy) -> Self {
        let node = |pixel| FlowNode {
            supply: model.odds(pixel),
            checked: 0,
            depth: 1,
            tree: Tree::Neither,
            parent: TERMINAL,
            active: false,
        };
        Self {
            grid: model.grid,
            nodes: (0..model.grid.size()).map(node).collect(),
            spare: model.bonds.iter().map(|bonds| bonds.map(|bond| bond / 2.0)).collect(),
            active: VecDeque::new(),
            orphans: VecDeque::new(),
            augmentations: 0,
        }
    }

    /// The smallest shape of least energy. If the clock runs out first, a shape on the way to it.
    pub fn cut(&mut self, clock: &Clock) -> Mask {
        self.plant();
        let mut steps = 0_u32;
        while let Some(pixel) = self.active.pop_front() {
            while let Some((tail, direction)) = self.grow(pixel) {
                self.augment(tail, direction);
                while let Some(orphan) = self.orphans.pop_front() {
                    self.adopt(orphan);
                }
            }
            self.nodes[pixel].active = false;
            steps += 1;
            if steps.is_multiple_of(256) && clock.is_out() {
                break;
            }
        }
        self.nodes.iter().map(|node| node.tree == Tree::Source).collect()
    }

    /// Takes `bias` from the odds inside `cut` and adds it outside, with the two sides kept apart.
    /// The next cut then holds two: the shape under a bias against it, and that under one for it.
    pub fn push_across(&mut self, cut: &[bool], bias: f32) {
        for pixel in self.grid.pixels() {
            self.nodes[pixel].supply += if cut[pixel] { -bias } else { bias };
            if cut[pixel] {
                for (direction, next) in self.grid.neighbors(pixel).into_iter().enumerate() {
                    if !cut[next] {
                        self.spare[pixel][direction] = 0.0;
                        self.spare[next][opposite(direction)] = 0.0;
                    }
                }
            }
        }
    }

    /// Roots every pixel that has a terminal, and activates those at the edge of a tree.
    fn plant(&mut self) {
        self.active.clear();
        for node in &mut self.nodes {
            let tree = match node.supply {
                0.0 => Tree::Neither,
                0.0.. => Tree::Source,
                _ => Tree::Sink,
            };
            *node = FlowNode { tree, parent: TERMINAL, depth: 1, active: false, ..*node };
        }
        for pixel in self.grid.pixels() {
            let tree = self.nodes[pixel].tree;
            let differs = |&next: &usize| self.nodes[next].tree != tree;
            if tree != Tree::Neither && self.grid.neighbors(pixel).iter().any(differs) {
                self.activate(pixel);
            }
        }
    }

    fn activate(&mut self, pixel: usize) {
        if !std::mem::replace(&mut self.nodes[pixel].active, true) {
            self.active.push_back(pixel);
        }
    }

    /// The arc, as its tail and direction, by which `parent` would hold a child in `direction`.
    #[inline]
    fn arc(&self, tree: Tree, parent: usize, direction: usize) -> (usize, usize) {
        match tree {
            Tree::Source => (parent, direction),
            _ => (self.grid.neighbor(parent, direction), opposite(direction)),
        }
    }

    #[inline]
    fn is_open(&self, (tail, direction): (usize, usize)) -> bool {
        self.spare[tail][direction] > 0.0
    }

    /// Claims the free neighbors of `pixel`, until it meets an open arc to the other tree.
    fn grow(&mut self, pixel: usize) -> Option<(usize, usize)> {
        let FlowNode { tree, checked, depth, .. } = self.nodes[pixel];
        if tree == Tree::Neither {
            return None;
        }
        for (direction, next) in self.grid.neighbors(pixel).into_iter().enumerate() {
            let (arc, found) = (self.arc(tree, pixel, direction), self.nodes[next]);
            if found.tree == tree || !self.is_open(arc) {
                continue;
            }
            if found.tree != Tree::Neither {
                return Some(arc);
            }
            let parent = opposite(direction) as u8;
            self.nodes[next] = FlowNode { tree, parent, checked, depth: depth + 1, ..found };
            self.activate(next);
        }
        None
    }

    /// The parent of `pixel` and the arc between them, unless it is a root or an orphan.
    #[inline]
    fn link(&self, pixel: usize) -> Option<(usize, (usize, usize))> {
        let FlowNode { tree, parent, .. } = self.nodes[pixel];
        (parent < TERMINAL).then(|| {
            let above = self.grid.neighbor(pixel, parent.into());
            (above, self.arc(tree, above, opposite(parent.into())))
        })
    }

    /// Sends all that fits along the path through the arc, and orphans what that cuts off.
    fn augment(&mut self, tail: usize, direction: usize) {
        let ends = [tail, self.grid.neighbor(tail, direction)];
        let mut amount = self.spare[tail][direction];
        for mut pixel in ends {
            while let Some((above, (tail, direction))) = self.link(pixel) {
                amount = amount.min(self.spare[tail][direction]);
                pixel = above;
            }
            amount = amount.min(self.nodes[pixel].supply.abs());
        }
        self.send((tail, direction), amount);
        for mut pixel in ends {
            while let Some((above, arc)) = self.link(pixel) {
                self.send(arc, amount);
                if !self.is_open(arc) {
                    self.nodes[pixel].parent = ORPHAN;
                    self.orphans.push_front(pixel);
                }
                pixel = above;
            }
            let root = &mut self.nodes[pixel];
            root.supply -= amount.copysign(root.supply);
            if root.supply == 0.0 {
                root.parent = ORPHAN;
                self.orphans.push_front(pixel);
            }
        }
        self.augmentations += 1;
    }

    #[inline]
    fn send(&mut self, (tail, direction): (usize, usize), amount: f32) {
        self.spare[tail][direction] -= amount;
        self.spare[self.grid.neighbor(tail, direction)][opposite(direction)] += amount;
    }

    /// Gives `orphan` the open neighbor nearest to a terminal as its parent, or else frees it.
    fn adopt(&mut self, orphan: usize) {
        let tree = self.nodes[orphan].tree;
        let neighbors = self.grid.neighbors(orphan);
        let mut nearest = (u32::MAX, ORPHAN);
        for (direction, next) in neighbors.into_iter().enumerate() {
            if self.nodes[next].tree == tree
                && self.is_open(self.arc(tree, next, opposite(direction)))
                && let Some(depth) = self.depth(next)
            {
                nearest = nearest.min((depth + 1, direction as u8));
            }
        }
        let node = &mut self.nodes[orphan];
        if nearest.1 != ORPHAN {
            (node.depth, node.parent) = nearest;
            node.checked = self.augmentations;
            return;
        }
        node.tree = Tree::Neither;
        for (direction, next) in neighbors.into_iter().enumerate() {
            if self.nodes[next].tree != tree {
                continue;
            }
            if self.is_open(self.arc(tree, next, opposite(direction))) {
                self.activate(next);
            }
            if usize::from(self.nodes[next].parent) == opposite(direction) {
                self.nodes[next].parent = ORPHAN;
                self.orphans.push_back(next);
            }
        }
    }

    /// The steps from `start` to its terminal, unless an orphan is on the way. Notes it on the path.
    fn depth(&mut self, start: usize) -> Option<u32> {
        let (mut pixel, mut steps) = (start, 0);
        let depth = loop {
            let node = self.nodes[pixel];
            match node.parent {
                ORPHAN => return None,
                TERMINAL => break steps + 1,
                _ if node.checked == self.augmentations => break steps + node.depth,
                parent => pixel = self.grid.neighbor(pixel, parent.into()),
            }
            steps += 1;
        };
        pixel = start;
        for step in 0..steps {
            let node = &mut self.nodes[pixel];
            (node.checked, node.depth) = (self.augmentations, depth - step);
            pixel = self.grid.neighbor(pixel, node.parent.into());
        }
        Some(depth)
    }
}
