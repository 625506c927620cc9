//! The checker on small problems, and the combined bound and the search against brute force.

use cranelift_entity::EntityRef;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use view::DependenceKind;

use view::schedule::{Bound, Place, Proof};

use super::check::Checker;
use super::search::search;
use super::windows::combined_bound;
use super::*;

/// Each operation takes one of two slots, and reads one item through a port that gives one.
fn problem(items: &[u64], edges: &[(usize, usize, u32)], is_local: bool) -> Problem {
    let operation = |_| Operation {
        opcode: "add",
        origins: Vec::new(),
        columns: 3,
        occupancy: Occupancy::words(1),
        deferral: None,
    };
    let operations: OpMap<_> = items.iter().map(operation).collect();
    let edges = edges.iter().filter(|it| it.0 < it.1 && it.1 < items.len());
    let edges = edges.map(|&(from, to, distance)| {
        Edge::new(OpId::new(from), OpId::new(to), DependenceKind::ReadAfterWrite, distance)
    });
    let demands = items.iter().map(|_| &[1][..]).collect();
    let needs = operations.keys().zip(items.iter().copied()).collect();
    Problem {
        graph: Problem::graph_of(&operations, edges.collect()),
        operations,
        units: vec![UnitClass { name: "the adders".into(), per_word: 2, demands }],
        ports: vec![Port { name: "the port", items: "uniforms", per_word: 1, needs, is_local }],
        priority_help: "",
        same_word_help: "",
        links: Default::default(),
    }
}

fn bound(problem: &Problem) -> Option<Bound> {
    let timing = problem.timing();
    combined_bound(problem, &timing, problem.bounds(&timing)[0].words)
}

/// Whether the operations after those in `chosen` can be given words below `words`.
fn fits(problem: &Problem, words: u32, placer: &Apart, chosen: &mut Vec<u32>) -> bool {
    let (port, op) = (&problem.ports[0], OpId::new(chosen.len()));
    if chosen.len() == port.needs.len() {
        return placer.0.iter().all(|&(a, b)| chosen[a] != chosen[b])
            && (0..words).all(|word| {
                let is_due = |at: u32| at == word || (at < word && !port.is_local);
                let due = port.needs.iter().filter(|it| is_due(chosen[it.0.index()]));
                let items = due.fold(0u32, |set, it| set | 1 << it.1).count_ones();
                items <= if port.is_local { 1 } else { word + 1 }
            });
    }
    let edges = problem.graph.edges_to(op).iter();
    let first = edges.map(|it| chosen[it.from.index()] + it.distance).max().unwrap_or(0);
    (first..words).any(|word| {
        let has_room = chosen.iter().filter(|&&it| it == word).count() < 2;
        chosen.push(word);
        let fits = has_room && fits(problem, words, placer, chosen);
        chosen.pop();
        fits
    })
}

/// Refuses these pairs of operations in one word, and leaves all other judging to the problem.
struct Apart(Vec<(usize, usize)>);

const PERMISSIVE: Apart = Apart(Vec::new());

impl Placer for Apart {
    fn place(&mut self, plan: Plan) -> Result<Placed, Rejection> {
        let find = |op: usize| plan.assignments.iter().find(|it| it.op.index() == op);
        for (first, second) in self.0.iter().filter_map(|&(a, b)| find(a).zip(find(b))) {
            if first.word == second.word {
                return Err(first.rejected_by(ONE_PER_WORD));
            }
        }
        let words = plan.assignments.last().map_or(0, |it| it.word + 1);
        Ok(Placed { words, columns: vec![0; plan.assignments.len()] })
    }
}

#[test]
fn two_crowded_levels_each_cost_a_word() {
    let edges = [0, 1, 2].map(|it| [(it, 3, 1), (3, it + 4, 1)]);
    let problem = problem(&[0; 7], edges.as_flattened(), false);
    assert_eq!(problem.bounds(&problem.timing())[0].words, 4);
    let Bound { words, text, operations, .. } = bound(&problem).unwrap();
    assert_eq!((words, operations), (5, vec![4, 5, 6]));
    assert!(text.contains("3 operations only 1 word in which to get 3 slots"), "{text}");
}

#[test]
fn a_schedule_may_wait_out_long_latencies() {
    let mut problem = problem(&[0; 3], &[(0, 1, 32), (1, 2, 32)], false);
    problem.operations.values_mut().for_each(|it| it.occupancy = Occupancy::words(32));
    let order = Vec::from_iter(problem.graph.nodes());
    let mut checker = Checker { problem: &problem, order: &order, placer: Box::new(PERMISSIVE) };
    let places = |last| [0, 32, last].map(|word| Some(Place { word, column: None }));
    assert!(checker.check(&places(64)).is_ok());
    assert_eq!(checker.check(&places(200)).unwrap_err().rule.name, "too-far");
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(2000) })]

    #[test]
    fn no_schedule_is_shorter_than_the_bound(
        items in vec(0..3u64, 3..8),
        edges in vec((0..7usize, 0..7usize, 0..3u32), 0..20),
        is_local: bool,
    ) {
        let problem = problem(&items, &edges, is_local);
        if let Some(bound) = bound(&problem) {
            prop_assert!(!fits(&problem, bound.words - 1, &PERMISSIVE, &mut Vec::new()), "{}", bound.text);
        }
    }

    #[test]
    fn without_a_bound_the_search_exhausts_all_shorter_schedules(
        items in vec(0..3u64, 3..7),
        edges in vec((0..6usize, 0..6usize, 0..3u32), 0..16),
    ) {
        let problem = problem(&items, &edges, true);
        let order = Vec::from_iter(problem.graph.nodes());
        let mut placer = PERMISSIVE;
        let SearchResult { words, proof, .. } = search(&problem, &order, &mut placer, (0, 13), u32::MAX);
        prop_assert_eq!(proof, Proof::Exhausted);
        prop_assert!(fits(&problem, words, &placer, &mut Vec::new()));
        prop_assert!(!fits(&problem, words - 1, &placer, &mut Vec::new()));
    }

    #[test]
    fn backing_up_from_a_refusal_skips_no_schedule(
        items in vec(0..2u64, 6),
        edges in vec((0..6usize, 0..6usize, 0..2u32), 0..6),
        mut apart in vec((0..6usize, 0..6usize), 1..12),
    ) {
        apart.retain(|(a, b)| a != b);
        let (problem, mut placer) = (problem(&items, &edges, true), Apart(apart));
        let order = Vec::from_iter(problem.graph.nodes());
        let SearchResult { words, proof, .. } = search(&problem, &order, &mut placer, (0, 7), u32::MAX);
        prop_assert!(fits(&problem, words, &placer, &mut Vec::new()));
        prop_assert!(!fits(&problem, words - 1, &placer, &mut Vec::new()));
        let is_doubtful = fits(&problem, words - 1, &PERMISSIVE, &mut Vec::new());
        prop_assert_eq!(proof, if is_doubtful { Proof::Unbeaten } else { Proof::Exhausted });
    }
}
