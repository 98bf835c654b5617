//! What appears over the fight: the pause menu, popups and the shaking of the screen.

use hecs_wait::{Clock, Stopped, ease, race};

use super::{Ctx, Stage};
use crate::game::components::Tint;

#[derive(Clone, Copy, Default)]
pub struct Menu {
    pub opened: f32,
    /// Runs from 0 to 1, again and again.
    pub wave: f32,
}

#[derive(Clone, Copy)]
pub struct Popup {
    pub text: &'static str,
    pub tint: Tint,
    pub shown: f32,
}

pub(super) async fn pause_menu(cx: Ctx) -> Result<(), Stopped> {
    let pause_pressed = || cx.with(|stage| stage.pause_pressed.wait());
    loop {
        pause_pressed().await?;
        let _pause = cx.pause();
        let _close = cx.defer(|stage| stage.menu = None);
        race(pause_pressed(), animate_menu(cx.on(Clock::Real))).await;
    }
}

async fn animate_menu(cx: Ctx) {
    let open = cx.tween(0.3, |stage, opened| stage.menu = Some(Menu { opened, wave: 0.0 }));
    open.ease(ease::back_out).await;
    cx.tween(1.4, |stage, wave| stage.menu = Some(Menu { opened: 1.0, wave })).endless().await;
}

impl Stage {
    /// Shows `text` once the popups before it have had their turn, even in a pause.
    pub(super) fn announce(&self, text: &'static str, tint: Tint) {
        self.popups.push(async move |cx| {
            let cx = cx.on(Clock::Real);
            let show =
                move |stage: &mut Stage, shown| stage.popup = Some(Popup { text, tint, shown });
            let _hide = cx.defer(|stage| stage.popup = None);
            cx.tween(0.3, show).ease(ease::back_out).await;
            cx.seconds(0.9).await;
            cx.tween(0.2, move |stage, hidden| show(stage, 1.0 - hidden)).await;
        });
    }

    /// Runs unscaled, so that the screen shakes during a hit-stop.
    pub(super) fn shake(&self, strength: f32) {
        let settle = self
            .commands
            .tween(0.4, move |stage, settled| stage.shake = strength * (1.0 - settled));
        settle.on(Clock::Unscaled).start();
    }
}
