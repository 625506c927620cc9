//! The mask stack, which tracks the lanes that branches and loops have set aside.

/// A set of lanes, with lane 0 in bit 0.
pub type Lanes = u64;

pub fn each_lane(mut lanes: Lanes) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (lanes != 0).then(|| lanes.trailing_zeros() as usize);
        lanes &= lanes.wrapping_sub(1);
        lane
    })
}

#[derive(Clone, Copy)]
enum Frame {
    Branch(Lanes),
    /// The lanes that entered, and those that the enclosing loop had set aside.
    Loop {
        entered: Lanes,
        broken: Lanes,
        continued: Lanes,
    },
}

/// A method gives `None` when the stack does not hold the frame that it needs.
#[derive(Default)]
pub struct Masks {
    pub active: Lanes,
    broken: Lanes,
    continued: Lanes,
    killed: Lanes,
    stack: Vec<Frame>,
}

impl Masks {
    pub fn reset(&mut self, active: Lanes) {
        self.stack.clear();
        *self = Masks { active, stack: std::mem::take(&mut self.stack), ..Masks::default() };
    }

    /// The open pushes and loops.
    pub fn depth(&self) -> (u32, u32) {
        let pushes = self.stack.iter().filter(|frame| matches!(frame, Frame::Branch(_))).count();
        (pushes as u32, (self.stack.len() - pushes) as u32)
    }

    fn set_aside(&self) -> Lanes {
        self.broken | self.continued | self.killed
    }

    pub fn kill(&mut self, lanes: Lanes) {
        self.killed |= lanes;
        self.active &= !lanes;
    }

    pub fn push(&mut self) {
        self.stack.push(Frame::Branch(self.active));
    }

    pub fn pop(&mut self, count: u32) -> Option<()> {
        for _ in 0..count {
            let Frame::Branch(saved) = self.stack.pop()? else { return None };
            self.active = saved & !self.set_aside();
        }
        Some(())
    }

    pub fn take_other_arm(&mut self) -> Option<()> {
        let Frame::Branch(saved) = *self.stack.last()? else { return None };
        self.active = saved & !self.active & !self.set_aside();
        Some(())
    }

    pub fn enter_loop(&mut self) {
        let (broken, continued) =
            (std::mem::take(&mut self.broken), std::mem::take(&mut self.continued));
        self.stack.push(Frame::Loop { entered: self.active, broken, continued });
    }

    /// Whether no lane is left in this pass of the loop.
    pub fn break_loop(&mut self) -> Option<bool> {
        self.broken |= std::mem::take(&mut self.active);
        self.unwind_if_idle()
    }

    pub fn continue_loop(&mut self) -> Option<bool> {
        self.continued |= std::mem::take(&mut self.active);
        self.unwind_if_idle()
    }

    fn unwind_if_idle(&mut self) -> Option<bool> {
        let position = self.stack.iter().rposition(|frame| matches!(frame, Frame::Loop { .. }))?;
        let Frame::Loop { entered, .. } = self.stack[position] else { return None };
        let is_idle = entered & !self.set_aside() == 0;
        if is_idle {
            self.stack.truncate(position + 1);
        }
        Some(is_idle)
    }

    /// Whether the loop runs again.
    pub fn end_pass(&mut self) -> Option<bool> {
        let Frame::Loop { broken, continued, .. } = *self.stack.last()? else { return None };
        self.active |= std::mem::take(&mut self.continued);
        if self.active != 0 {
            return Some(true);
        }
        self.stack.pop();
        (self.active, self.broken, self.continued) = (self.broken, broken, continued);
        Some(false)
    }
}
