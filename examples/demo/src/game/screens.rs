//! What appears over the fight: the pause menu and popups.

use hecs_wait::{Clock, ease, race};

use super::{Ctx, Done, Game, components::Tint};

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

pub(super) async fn pause_menu(cx: Ctx) -> Done {
    let pause_pressed = || cx.with(|game| game.pause_pressed.wait());
    loop {
        pause_pressed().await?;
        let _pause = cx.pause();
        let _close = cx.defer(|game| game.menu = None);
        race(pause_pressed(), animate_menu(cx.on(Clock::Real))).await;
    }
}

async fn animate_menu(cx: Ctx) {
    let open = cx.tween(0.3, |game, opened| game.menu = Some(Menu { opened, wave: 0.0 }));
    open.ease(ease::back_out).await;
    cx.tween(1.4, |game, wave| game.menu = Some(Menu { opened: 1.0, wave })).endless().await;
}

impl Game {
    /// Shows `text` once the popups before it have had their turn.
    pub(super) fn announce(&self, text: &'static str, tint: Tint) {
        self.popups.push(async move |cx| {
            let cx = cx.on(Clock::Unscaled);
            let show = move |game: &mut Game, shown| game.popup = Some(Popup { text, tint, shown });
            let _hide = cx.defer(|game| game.popup = None);
            cx.tween(0.3, show).ease(ease::back_out).await;
            cx.seconds(0.9).await;
            cx.tween(0.2, move |game, hidden| show(game, 1.0 - hidden)).await;
        });
    }
}
