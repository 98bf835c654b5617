//! A started tween, written from rules W1 to W5, O6 and E6 as plainly as can be. Times are
//! milliseconds, and the model picks only those that are exact in an `f64`.

use hecs_wait::Stopped;

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub delay: f64,
    pub span: f64,
    pub gap: f64,
    /// `None` is endless.
    pub plays: Option<u32>,
    pub is_yoyo: bool,
    /// It writes a field, and not through a closure.
    pub is_field: bool,
}

/// It does not pass through 0 or 1, so an exact end differs from an eased one.
pub fn curve(progress: f32) -> f32 {
    0.125 + 0.75 * progress * progress
}

#[derive(Clone, Debug)]
pub struct Tween {
    shape: Shape,
    delay_left: f64,
    play: u32,
    /// Since the start of that play.
    offset: f64,
    speed: f64,
    has_run: bool,
    has_written: bool,
    is_controlled: bool,
    is_woken: bool,
    /// Time has brought it to the end that it was heading for.
    has_run_out: bool,
    is_finishing: bool,
    is_cancelled: bool,
    pub is_suspended: bool,
    /// The eased progress that it last wrote.
    pub written: Option<f32>,
    /// How it ended, and if it played out, when.
    pub outcome: Option<Result<f64, Stopped>>,
}

impl Tween {
    pub fn new(shape: Shape) -> Self {
        Self {
            shape,
            delay_left: shape.delay,
            play: 0,
            offset: 0.0,
            speed: 1.0,
            has_run: false,
            has_written: false,
            is_controlled: false,
            is_woken: false,
            has_run_out: false,
            is_finishing: false,
            is_cancelled: false,
            is_suspended: false,
            written: None,
            outcome: None,
        }
    }

    fn is_live(&self) -> bool {
        self.outcome.is_none() && !self.is_cancelled
    }

    fn play_length(&self) -> f64 {
        match self.shape {
            Shape { plays: Some(0), .. } => 0.0,
            Shape { span, is_yoyo: true, .. } => 2.0 * span,
            Shape { span, .. } => span,
        }
    }

    pub fn progress(&self) -> Option<f64> {
        self.is_live().then(|| match () {
            () if self.is_finishing => 1.0,
            () if self.delay_left > 0.0 => 0.0,
            () if self.offset >= self.play_length() => 1.0,
            () => self.offset / self.play_length(),
        })
    }

    pub fn set_speed(&mut self, speed: f64) {
        if speed != self.speed && self.accept_control() {
            self.speed = speed;
        }
    }

    pub fn seek(&mut self, fraction: f64) {
        if self.accept_control() {
            (self.delay_left, self.offset) = (0.0, fraction.clamp(0.0, 1.0) * self.play_length());
        }
    }

    fn accept_control(&mut self) -> bool {
        let is_accepted = self.is_live() && !self.is_finishing;
        if is_accepted {
            (self.is_controlled, self.is_woken, self.has_run_out) = (true, true, false);
        }
        is_accepted
    }

    pub fn finish(&mut self) {
        self.is_finishing |= self.is_live();
    }

    pub fn cancel(&mut self) {
        self.is_cancelled = true;
    }

    pub fn lose_owner(&mut self) {
        self.outcome.get_or_insert(Err(Stopped::Cancelled));
    }

    /// Gives it its turn at the moment `now`, with `frame_left` on its clock before the frame ends.
    pub fn run(&mut self, now: f64, frame_left: f64) {
        if self.outcome.is_some() || self.is_suspended && !self.is_cancelled {
            return;
        }
        if self.is_finishing {
            return self.end(now, self.last_value());
        }
        if self.is_cancelled {
            return self.lose_owner();
        }
        if !std::mem::replace(&mut self.has_run, true) && !self.is_controlled {
            self.has_run_out = self.delay_left == 0.0 && self.clone().go_forward(0.0).is_some();
        }
        if self.has_run_out {
            self.end_as_headed(now);
        } else if self.delay_left == 0.0 && (self.is_woken || !self.has_written) {
            (self.is_woken, self.has_written) = (false, true);
            let mut ahead = self.clone();
            if self.shape.is_field || ahead.go(frame_left).is_none() {
                self.write(ahead.value());
            }
        }
    }

    /// Lets `real` time pass from `now` on, with its clock at `rate`.
    pub fn pass(&mut self, now: f64, real: f64, rate: f64) {
        if self.is_live()
            && self.has_run
            && let Some(unused) = self.go(real * rate)
        {
            self.has_run_out = true;
            if !self.is_suspended {
                self.end_as_headed(now + real - unused / rate);
            }
        }
    }

    /// A sequence of its target is about to run.
    pub fn catch_up(&mut self) {
        if self.shape.is_field {
            self.end_frame();
        }
    }

    pub fn end_frame(&mut self) {
        if self.is_live() && !self.is_suspended && self.has_written {
            self.write(self.value());
        }
    }

    /// Moves by `time` on its clock. If that brings it to an end, returns the time left over.
    fn go(&mut self, time: f64) -> Option<f64> {
        let distance = time * self.speed.abs();
        let over = match self.speed {
            _ if distance == 0.0 => None,
            0.0.. => self.go_forward(distance),
            _ => self.go_back(distance),
        };
        over.map(|over| over / self.speed.abs())
    }

    fn go_forward(&mut self, distance: f64) -> Option<f64> {
        let waited = distance.min(self.delay_left);
        self.delay_left -= waited;
        if self.delay_left > 0.0 {
            return None;
        }
        self.offset += distance - waited;
        while self.shape.plays.is_none_or(|plays| self.play + 1 < plays) {
            if self.offset < self.play_length() + self.shape.gap {
                return None;
            }
            self.offset -= self.play_length() + self.shape.gap;
            self.play += 1;
        }
        let over = self.offset - self.play_length();
        self.offset = self.offset.min(self.play_length());
        (over >= 0.0).then_some(over)
    }

    fn go_back(&mut self, distance: f64) -> Option<f64> {
        self.offset -= distance;
        while self.offset < 0.0 && self.play > 0 {
            self.offset += self.play_length() + self.shape.gap;
            self.play -= 1;
        }
        let over = -self.offset;
        self.offset = self.offset.max(0.0);
        (over >= 0.0 && self.play == 0).then_some(over)
    }

    fn value(&self) -> f32 {
        if self.offset >= self.play_length() {
            return self.last_value();
        }
        let legs = self.offset / self.shape.span;
        curve(if legs > 1.0 { 2.0 - legs } else { legs } as f32)
    }

    fn last_value(&self) -> f32 {
        if self.shape.is_yoyo { 0.0 } else { 1.0 }
    }

    fn write(&mut self, value: f32) {
        if self.shape.plays != Some(0) {
            self.written = Some(value);
        }
    }

    fn end_as_headed(&mut self, now: f64) {
        self.end(now, if self.speed < 0.0 { 0.0 } else { self.last_value() });
    }

    fn end(&mut self, now: f64, value: f32) {
        self.write(value);
        self.outcome = Some(Ok(now));
    }
}
