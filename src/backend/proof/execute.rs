//! Runs the source and the machine code side by side, from each branch to the next.
//!
//! Nothing says which blocks correspond. Both programs run until they must decide something, the
//! conditions are compared, and each way out gives a pair of blocks from which to go on.

use std::collections::{BTreeMap, BTreeSet};

use base::machine::{StorageKind, TRUE};
use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::Unproved;
use super::blame::{Event, History};
use super::liveness::live_cells;
use super::merge::{Contents, merge};
use super::program::{Action, Builder, Exit, Program, Site, Statement};
use super::terms::{Cell, Node, Operands, Term, Terms};

/// The limit on the statements that are run, and on the cells that are set at merge points.
const MAX_WORK: usize = 1 << 22;
/// The limit on the bits of one program's liveness.
const MAX_LIVENESS_BITS: usize = 1 << 29;

/// A loop that only a discard can leave has no branch. It becomes a merge point after this many turns.
const MAX_VISITS: u8 = 4;

/// A block of the source, and the block of the machine code that starts at the same time.
type Point = [usize; 2];

/// One of the two programs, with the contents of its cells.
struct Runner<'a> {
    program: &'a Program,
    live: BTreeMap<usize, FixedBitSet>,
    cells: Vec<Term>,
    is_source: bool,
}

/// What a program did from one branch to the next.
struct Path {
    discards: Vec<(Term, Site)>,
    /// The preconditions and the reads of the quad, each with how many discards matter to it.
    needs: Vec<(Term, usize, Site)>,
    exit: Exit,
    /// The site of the last statement.
    site: Site,
}

struct Validator<'a> {
    terms: Terms,
    history: History<'a>,
    work: usize,
}

pub fn compare(builder: Builder) -> Result<(), Unproved> {
    let Builder { terms, cells, source, program: machine, .. } = builder;
    if source.len().max(machine.len()).saturating_mul(cells.len()) > MAX_LIVENESS_BITS {
        return Err(Unproved::TooLarge);
    }
    let mut outputs = FixedBitSet::with_capacity(cells.len());
    for (cell, (storage, _)) in &cells {
        outputs.set(cell.index(), storage.kind == StorageKind::Output);
    }
    let [mut source, mut machine] =
        [(&source, true), (&machine, false)].map(|(program, is_source)| {
            let live = live_cells(program, &outputs);
            Runner { program, live, cells: vec![Term::UNDEFINED; cells.len()], is_source }
        });
    let mut validator = Validator { terms, history: History::new(&cells), work: 0 };

    let start = Contents { source: source.contents(0)?, machine: machine.contents(0)? };
    let mut known = BTreeMap::<Point, (usize, Contents)>::from([([0; 2], (0, start))]);
    // Taking the earliest point first lets the arms of a branch meet before anything follows them.
    let mut pending = BTreeSet::from([[0; 2]]);
    while let Some(point) = pending.pop_first() {
        let (_, contents) = &known[&point];
        let expected = validator.run(&mut source, point[0], &contents.source)?;
        let found = validator.run(&mut machine, point[1], &contents.machine)?;
        validator.compare_paths(&expected, &found)?;
        if expected.exit == Exit::Stop {
            for cell in outputs.ones() {
                validator.expect(source.cells[cell], machine.cells[cell], Some(Cell::new(cell)))?;
            }
        }
        for next in expected.exit.targets().iter().zip(found.exit.targets()).map(|(&a, &b)| [a, b])
        {
            let mut new =
                Contents { source: source.contents(next[0])?, machine: machine.contents(next[1])? };
            let mut number = known.len();
            if let Some((known_number, old)) = known.get(&next) {
                number = *known_number;
                let incoming = &mut validator.history.incoming;
                new = merge(&mut validator.terms, incoming, number, [old, &new]);
                if new == *old {
                    continue;
                }
            }
            known.insert(next, (number, new));
            pending.insert(next);
        }
    }
    Ok(())
}

fn leaves_the_program() -> Unproved {
    Unproved::Differs("control goes to a place that holds no instruction".to_owned())
}

impl Runner<'_> {
    fn contents(&self, label: usize) -> Result<Vec<Term>, Unproved> {
        let live = self.live.get(&label).ok_or_else(leaves_the_program)?;
        Ok(live.ones().map(|cell| self.cells[cell]).collect())
    }
}

impl<'a> Validator<'a> {
    fn spend(&mut self, work: usize) -> Result<(), Unproved> {
        self.work += work;
        if self.work > MAX_WORK { Err(Unproved::TooLarge) } else { Ok(()) }
    }

    /// Runs one program from a merge point to its end, or to a branch on something not constant.
    fn run(
        &mut self,
        runner: &mut Runner<'a>,
        mut label: usize,
        contents: &[Term],
    ) -> Result<Path, Unproved> {
        // Dead cells equal nothing in the other program, so a fault in the liveness proves nothing.
        runner.cells.fill(self.terms.intern(Node::Dead { is_source: runner.is_source }));
        for (cell, &value) in runner.live[&label].ones().zip(contents) {
            runner.cells[cell] = value;
            if !runner.is_source {
                let cell = Some(Cell::new(cell));
                self.history.events.push(Event { statement: None, cell, old: value, value });
            }
        }
        self.spend(contents.len() + runner.cells.len() / 64)?;
        let (discards, needs, site) = Default::default();
        let mut path = Path { discards, needs, exit: Exit::Stop, site };
        let mut visits = FxHashMap::<usize, u8>::default();
        loop {
            let count = visits.entry(label).or_default();
            *count += 1;
            if *count > MAX_VISITS {
                return Ok(Path { exit: Exit::Jump(label), ..path });
            }
            let block = runner.program.get(&label).ok_or_else(leaves_the_program)?;
            self.spend(1 + block.statements.len())?;
            let mut last = Term::UNDEFINED;
            for statement in &block.statements {
                last = self.step(runner, statement, &mut path);
            }
            label = match (block.exit, self.terms.constant(last)) {
                (Exit::Jump(target), _) => target,
                (Exit::Branch(_, targets), Some(bits)) => {
                    targets[usize::from(f32::from_bits(bits) == 0.0)]
                }
                (Exit::Branch(_, targets), None) => {
                    return Ok(Path { exit: Exit::Branch(last, targets), ..path });
                }
                (exit, _) => return Ok(Path { exit, ..path }),
            };
        }
    }

    fn step(&mut self, runner: &mut Runner, statement: &'a Statement, path: &mut Path) -> Term {
        let (value, site) = (self.evaluate(runner, statement.term), statement.site);
        let mut event = Event { statement: Some(statement), cell: None, old: value, value };
        match statement.action {
            Action::Assign(cell) => {
                event.cell = Some(cell);
                event.old = std::mem::replace(&mut runner.cells[cell.index()], value);
            }
            Action::DiscardIf => path.discards.push((value, site)),
            Action::Precondition if self.terms.constant(value) == Some(TRUE) => {}
            Action::Precondition => path.needs.push((value, 0, site)),
            Action::ReadQuad => path.needs.push((value, path.discards.len(), site)),
            Action::Decide => {}
        }
        if runner.is_source {
            self.history.right_values.insert(value);
        } else {
            self.history.events.push(event);
        }
        path.site = site;
        value
    }

    fn evaluate(&mut self, runner: &Runner, term: Term) -> Term {
        match self.terms.node(term) {
            Node::Read(cell) => runner.cells[cell.index()],
            Node::Apply(operator, operands) if self.terms.reads_cells(term) => {
                let (operator, mut operands): (_, Operands) = (*operator, operands.clone());
                self.work += operands.len() / 4;
                operands.iter_mut().for_each(|operand| *operand = self.evaluate(runner, *operand));
                let value = self.terms.apply(operator, &operands);
                if !runner.is_source && !operands.contains(&value) {
                    self.history.note_maker(value);
                }
                value
            }
            _ => term,
        }
    }

    fn expect(&self, source: Term, machine: Term, output: Option<Cell>) -> Result<(), Unproved> {
        match self.terms.refines(source, machine) {
            true => Ok(()),
            false => Err(self.blame(source, machine, output)),
        }
    }

    fn blame(&self, source: Term, machine: Term, output: Option<Cell>) -> Unproved {
        Unproved::Differs(self.history.blame(&self.terms, [source, machine], output))
    }

    fn compare_paths(&self, source: &Path, machine: &Path) -> Result<(), Unproved> {
        let differs = |site: Site, what| Err(Unproved::Differs(format!("{site} {what}")));
        let is_among = |found: Term, all: &[(Term, Site)]| {
            all.iter().any(|&(expected, _)| self.terms.refines(expected, found))
        };
        let lost = source.discards.iter().find(|&&(expected, _)| {
            !machine.discards.iter().any(|&(found, _)| self.terms.refines(expected, found))
        });
        match (lost, machine.discards.iter().find(|it| !is_among(it.0, &source.discards))) {
            (Some(&(expected, _)), Some(&(found, _))) => return self.expect(expected, found, None),
            (Some(_), None) => return differs(machine.site, "is reached with a discard left out"),
            (None, Some(&(_, site))) => return differs(site, "discards where the IR does not"),
            (None, None) => {}
        }
        match (source.exit, machine.exit) {
            (Exit::Branch(expected, _), Exit::Branch(found, _)) => {
                self.expect(expected, found, None)?;
            }
            (Exit::Jump(_), Exit::Jump(_))
            | (Exit::Stop, Exit::Stop)
            | (Exit::Discard, Exit::Discard) => {}
            _ => return differs(machine.site, "does not branch or end as the IR does"),
        }
        self.compare_needs(source, machine)
    }

    fn compare_needs(&self, source: &Path, machine: &Path) -> Result<(), Unproved> {
        // A later entry has seen more discards, and so allows more.
        let assumed: FxHashMap<_, _> = source.needs.iter().map(|it| (it.0, it.1)).collect();
        for &(need, discards, site) in &machine.needs {
            let by_refinement = || {
                let mut defined = source.needs.iter().filter(|it| it.0 != Term::UNDEFINED);
                Some(defined.rfind(|it| self.terms.refines(it.0, need))?.1)
            };
            let Some(allowed) = assumed.get(&need).copied().or_else(by_refinement) else {
                let is_unmet = |&expected: &Term| {
                    self.terms.paired_operands(expected, need).is_some()
                        && machine.needs.iter().all(|it| !self.terms.refines(expected, it.0))
                };
                return Err(match source.needs.iter().map(|it| it.0).find(is_unmet) {
                    Some(expected) => self.blame(expected, need, None),
                    None => Unproved::Differs(format!("{site} assumes more than the IR does")),
                });
            };
            let is_allowed = |&(found, _): &(Term, Site)| {
                source.discards[..allowed].iter().any(|it| self.terms.refines(it.0, found))
            };
            if !machine.discards[..discards].iter().all(is_allowed) {
                let text = format!("{site} reads its quad after a discard that should follow it");
                return Err(Unproved::Differs(text));
            }
        }
        Ok(())
    }
}
