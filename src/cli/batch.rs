//! Works through many files in parallel, so that one bad file stops nothing else.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc;

use indicatif::ProgressBar;
use rayon::iter::{ParallelBridge, ParallelIterator};

use super::{Error, Status};

/// As much as the main thread has, so that a shader compiles alone or in a batch alike.
pub const STACK_BYTES: usize = 8 << 20;

thread_local! {
    static LAST_PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Leaves it to [`catch_panic`] to say what happened.
pub fn keep_panics_quiet() {
    panic::set_hook(Box::new(|panic| LAST_PANIC.set(panic.to_string().replace('\n', " "))));
}

pub fn catch_panic<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    panic::catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error { status: Status::Internal, message: LAST_PANIC.take() }))
}

#[derive(clap::Args)]
pub struct Batch {
    /// Files to work on at once [default: one for each processor]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl Batch {
    /// Hands each result to `finish`, in the order of `items`.
    pub fn run<I: Sync, T: Send>(
        &self,
        items: &[I],
        work: impl Fn(&I) -> Result<T, Error> + Sync,
        mut finish: impl FnMut(&I, Result<T, Error>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if let [item] = items {
            return finish(item, catch_panic(|| work(item)));
        }
        let threads = self.jobs.map_or(0, |jobs| jobs.get().min(items.len()));
        let pool =
            rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
        let pool = pool.map_err(|error| Error::input(format!("cannot start threads: {error}")))?;
        // It draws only on a terminal.
        let progress = ProgressBar::new(items.len() as u64);
        let outcome = pool.in_place_scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            let work = &work;
            scope.spawn(move |_| {
                let send = |(index, item)| sender.send((index, catch_panic(|| work(item)))).ok();
                items.iter().enumerate().par_bridge().try_for_each(send);
            });
            let mut early = BTreeMap::new();
            let mut next = 0;
            for (index, result) in receiver {
                progress.inc(1);
                early.insert(index, result);
                while let Some(result) = early.remove(&next) {
                    progress.suspend(|| finish(&items[next], result))?;
                    next += 1;
                }
            }
            Ok(())
        });
        progress.finish_and_clear();
        outcome
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_an_internal_error_of_its_own_item_and_results_keep_their_order() {
        let mut results = Vec::new();
        let work = |&divisor: &u32| Ok(12 / divisor);
        let finish = |_: &u32, result: Result<u32, Error>| {
            results.push(result.map_err(|error| error.status));
            Ok(())
        };
        Batch { jobs: NonZeroUsize::new(3) }.run(&[1, 0, 3, 4], work, finish).unwrap();
        assert_eq!(results, [Ok(12), Err(Status::Internal), Ok(4), Ok(3)]);
    }
}
