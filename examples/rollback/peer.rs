//! Joins the fight to ggrs, which asks for three things: save a frame, load one, and advance.

use std::{collections::BTreeMap, error::Error, ops::Range, time::Duration};

use ggrs::{
    Config, Frame, GgrsRequest, P2PSession, PlayerHandle, PlayerType, PredictRepeatLast,
    SessionBuilder, SessionState,
};
use hecs_wait::rollback::Checkpoint;

use crate::{
    fight::{Fight, Input},
    network::Socket,
};

pub struct Types;

impl Config for Types {
    type Input = Input;
    type InputPredictor = PredictRepeatLast;
    type State = Checkpoint;
    type Address = PlayerHandle;
}

/// One machine in one session. Its frames count from the start of that session.
pub struct Peer {
    player: PlayerHandle,
    session: P2PSession<Types>,
    pub fight: Fight,
    /// The frames that each rollback undid.
    pub rollbacks: Vec<Range<Frame>>,
    /// Of each frame as it was last played. A real game would keep only the latest few.
    pub checkpoints: BTreeMap<Frame, Checkpoint>,
}

impl Peer {
    pub fn new(
        player: PlayerHandle,
        players: usize,
        socket: Socket,
        fight: Fight,
    ) -> Result<Self, Box<dyn Error>> {
        let mut session = SessionBuilder::new()
            .with_num_players(players)?
            .with_disconnect_timeout(Duration::from_secs(600)); // a busy machine is no lost peer
        for other in 0..players {
            let place = if other == player { PlayerType::Local } else { PlayerType::Remote(other) };
            session = session.add_player(place, other)?;
        }
        let (session, (rollbacks, checkpoints)) =
            (session.start_p2p_session(socket)?, Default::default());
        Ok(Self { player, session, fight, rollbacks, checkpoints })
    }

    /// Plays one frame, after playing again those for which another's input was guessed wrongly.
    pub fn advance(&mut self, input: Input) -> Result<(), Box<dyn Error>> {
        let now = self.frame();
        self.session.add_local_input(self.player, input)?;
        for request in self.session.advance_frame()? {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    let checkpoint = self.fight.checkpoint()?;
                    cell.save(frame, Some(checkpoint.clone()), Some(checkpoint.checksum().into()));
                    self.checkpoints.insert(frame, checkpoint);
                }
                GgrsRequest::LoadGameState { cell, frame } => {
                    self.fight.restore(&cell.load().ok_or("ggrs asked for an unsaved frame")?)?;
                    self.rollbacks.push(frame..now);
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    self.fight.advance(&Vec::from_iter(inputs.iter().map(|input| input.0)));
                }
            }
        }
        Ok(())
    }

    pub fn poll(&mut self) {
        self.session.poll_remote_clients();
    }

    pub fn is_connected(&self) -> bool {
        self.session.current_state() == SessionState::Running
    }

    pub fn frame(&self) -> Frame {
        self.session.current_frame()
    }

    /// The last frame that has been saved, and that no rollback will change.
    pub fn settled_frame(&self) -> Frame {
        self.session.confirmed_frame().min(self.frame() - 1)
    }
}
