//! Which pages' exercises the student has solved. The browser remembers them.

use protocol::learn::lesson::Lesson;

use super::Open;
use crate::store;

fn key(open: Open) -> String {
    format!("slotscope.v1.solved.{}.{}", open.lesson.name, open.number)
}

pub fn was_solved(open: Open) -> bool {
    store::browser_storage().is_some_and(|it| it.get_item(&key(open)).is_ok_and(|it| it.is_some()))
}

pub fn note_solved(open: Open) {
    if let Some(storage) = store::browser_storage() {
        // Without storage, only the ticks are lost.
        let _ = storage.set_item(&key(open), "");
    }
}

/// The number of each page that has an exercise, and whether that is solved.
pub fn of(lesson: &'static Lesson) -> Vec<(usize, bool)> {
    let pages = (0..lesson.pages.len()).map(|number| Open { lesson, number });
    pages.filter(|it| it.page().exercise.is_some()).map(|it| (it.number, was_solved(it))).collect()
}
