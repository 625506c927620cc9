//! The mask stack, which tracks the lanes that branches and loops have disabled.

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
    /// The lanes that entered the loop, and those that had broken from or continued the enclosing
    /// loop.
    Loop {
        entered: Lanes,
        broken: Lanes,
        continued: Lanes,
    },
}

/// The stack does not hold the frame that an instruction needs.
pub struct MissingFrame;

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

    /// The number of open pushes and of open loops.
    pub fn depth(&self) -> (u32, u32) {
        let pushes = self.stack.iter().filter(|frame| matches!(frame, Frame::Branch(_))).count();
        (pushes as u32, (self.stack.len() - pushes) as u32)
    }

    fn disabled(&self) -> Lanes {
        self.broken | self.continued | self.killed
    }

    pub fn kill(&mut self, lanes: Lanes) {
        self.killed |= lanes;
        self.active &= !lanes;
    }

    pub fn push(&mut self) {
        self.stack.push(Frame::Branch(self.active));
    }

    pub fn pop(&mut self, count: u32) -> Result<(), MissingFrame> {
        for _ in 0..count {
            let Some(Frame::Branch(saved)) = self.stack.pop() else { return Err(MissingFrame) };
            self.active = saved & !self.disabled();
        }
        Ok(())
    }

    pub fn take_other_arm(&mut self) -> Result<(), MissingFrame> {
        let Some(&Frame::Branch(saved)) = self.stack.last() else { return Err(MissingFrame) };
        self.active = saved & !self.active & !self.disabled();
        Ok(())
    }

    pub fn enter_loop(&mut self) {
        let (broken, continued) =
            (std::mem::take(&mut self.broken), std::mem::take(&mut self.continued));
        self.stack.push(Frame::Loop { entered: self.active, broken, continued });
    }

    /// Disables the active lanes until the loop ends. Returns whether no lane is left in this
    /// iteration.
    pub fn break_loop(&mut self) -> Result<bool, MissingFrame> {
        self.broken |= std::mem::take(&mut self.active);
        self.unwind_if_idle()
    }

    pub fn continue_loop(&mut self) -> Result<bool, MissingFrame> {
        self.continued |= std::mem::take(&mut self.active);
        self.unwind_if_idle()
    }

    fn unwind_if_idle(&mut self) -> Result<bool, MissingFrame> {
        let position = self
            .stack
            .iter()
            .rposition(|frame| matches!(frame, Frame::Loop { .. }))
            .ok_or(MissingFrame)?;
        let Frame::Loop { entered, .. } = self.stack[position] else { return Err(MissingFrame) };
        let is_idle = entered & !self.disabled() == 0;
        if is_idle {
            self.stack.truncate(position + 1);
        }
        Ok(is_idle)
    }

    /// Ends an iteration, and returns whether the loop runs again.
    pub fn end_iteration(&mut self) -> Result<bool, MissingFrame> {
        let Some(&Frame::Loop { broken, continued, .. }) = self.stack.last() else {
            return Err(MissingFrame);
        };
        self.active |= std::mem::take(&mut self.continued);
        if self.active != 0 {
            return Ok(true);
        }
        self.stack.pop();
        (self.active, self.broken, self.continued) = (self.broken, broken, continued);
        Ok(false)
    }
}
