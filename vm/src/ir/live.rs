//! How long each value of a graph is needed, and the registers that values take turns in.
//!
//! Every node and exit has a place, counted through the blocks in order. A value holds its register
//! from where it is made to the last place that needs it, whichever way a roll goes. So a lane that
//! sleeps through some blocks loses nothing either.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::graph::{Exit, Graph};
use super::registers::{Arg, Reg};

pub(crate) struct Lifetimes {
    /// For each value, the last place that needs it.
    last: Vec<usize>,
    reads: Vec<u32>,
}

impl Lifetimes {
    pub fn of(graph: &Graph) -> Self {
        let values = graph.values.len();
        let mut lives = Self { last: vec![0; values], reads: vec![0; values] };
        let (mut born, mut starts) = (vec![0; values], vec![None; graph.blocks.len()]);
        let mut place = 0;
        for &id in &graph.order {
            let block = graph.block(id);
            starts[id.index()] = Some(place + 1);
            for param in &block.params {
                (born[param.index()], lives.last[param.index()]) = (place, place);
            }
            for node in &block.nodes {
                place += 1;
                lives.read(&node.args, place);
                for value in &node.results {
                    (born[value.index()], lives.last[value.index()]) = (place, place);
                }
            }
            place += 1;
            lives.read(block.exit.args(), place);
            // What a loop takes from before it, and its parameters, must last through every turn.
            if let Exit::Jump { to, .. } = block.exit
                && let Some(start) = starts[to.index()]
            {
                for (last, _) in lives
                    .last
                    .iter_mut()
                    .zip(&born)
                    .filter(|(last, born)| **born < start && **last >= start)
                {
                    *last = place;
                }
                graph.block(to).params.iter().for_each(|param| lives.last[param.index()] = place);
            }
        }
        lives
    }

    fn read(&mut self, args: &[Arg], place: usize) {
        for value in args.iter().filter_map(|arg| arg.reg()) {
            self.last[value.index()] = place;
            self.reads[value.index()] += 1;
        }
    }

    pub fn last(&self, value: Reg) -> usize {
        self.last[value.index()]
    }

    pub fn reads(&self, value: Reg) -> u32 {
        self.reads[value.index()]
    }
}

/// Hands out registers as the places go by.
#[derive(Default)]
pub(crate) struct Registers {
    /// For each register, the last place that needs it.
    until: Vec<usize>,
    /// The same, soonest first. An entry is stale if the register has since been held longer.
    queue: BinaryHeap<Reverse<(usize, usize)>>,
}

impl Registers {
    /// A register that nothing needs at this place, held until `last`.
    pub fn take(&mut self, place: usize, last: usize) -> usize {
        let mut register = self.until.len();
        while let Some(&Reverse((until, free))) = self.queue.peek()
            && until < place
        {
            self.queue.pop();
            if until == self.until[free] {
                register = free;
                break;
            }
        }
        self.until.resize(self.until.len().max(register + 1), 0);
        self.until[register] = last.max(place);
        self.queue.push(Reverse((self.until[register], register)));
        register
    }

    /// Keeps a register that is in use until at least `last`.
    pub fn hold(&mut self, register: usize, last: usize) {
        if last > self.until[register] {
            self.until[register] = last;
            self.queue.push(Reverse((last, register)));
        }
    }

    /// How many have been needed at once.
    pub fn count(&self) -> usize {
        self.until.len()
    }
}

#[cfg(test)]
mod tests {
    use super::Registers;

    #[test]
    fn a_register_is_free_only_after_its_last_place() {
        let mut registers = Registers::default();
        assert_eq!([registers.take(1, 3), registers.take(2, 2), registers.take(3, 9)], [0, 1, 1]);
        registers.hold(0, 5);
        assert_eq!([registers.take(5, 9), registers.take(6, 9), registers.count()], [2, 0, 3]);
    }
}
