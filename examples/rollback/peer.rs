//! Joins the fight to ggrs, which asks for three things: save a frame, load one, and advance.

use std::{collections::BTreeMap, error::Error, ops::Range, time::Duration};

use ggrs::{
    Config, Frame, GgrsRequest, P2PSession, PlayerHandle, PlayerType, PredictRepeatLast,
    SessionBuilder, SessionState,
};

use crate::{
    fight::{Fight, Input, Snapshot},
    network::Socket,
};

pub struct Types;

impl Config for Types {
    type Input = Input;
    type InputPredictor = PredictRepeatLast;
    type State = Snapshot;
    type Address = PlayerHandle;
}

pub struct Peer {
    player: PlayerHandle,
    session: P2PSession<Types>,
    fight: Fight,
    rollbacks: Vec<Range<Frame>>,
    checksums: BTreeMap<Frame, u64>,
}

impl Peer {
    pub fn new(player: PlayerHandle, socket: Socket) -> Result<Self, Box<dyn Error>> {
        let other = 1 - player;
        let session = SessionBuilder::new()
            .with_disconnect_timeout(Duration::from_secs(600)) // a busy machine is no lost peer
            .add_player(PlayerType::Local, player)?
            .add_player(PlayerType::Remote(other), other)?
            .start_p2p_session(socket)?;
        let (rollbacks, checksums) = Default::default();
        Ok(Self { player, session, fight: Fight::new(), rollbacks, checksums })
    }

    /// Plays one frame, after playing again those for which the other's input was guessed wrongly.
    pub fn advance(&mut self, input: Input) -> Result<(), Box<dyn Error>> {
        let now = self.frame();
        self.session.add_local_input(self.player, input)?;
        for request in self.session.advance_frame()? {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    let snapshot = self.fight.snapshot()?;
                    let checksum = snapshot.checksum();
                    self.checksums.insert(frame, checksum);
                    cell.save(frame, Some(snapshot), Some(checksum.into()));
                }
                GgrsRequest::LoadGameState { cell, frame } => {
                    self.fight.restore(&cell.load().ok_or("ggrs asked for an unsaved frame")?)?;
                    self.rollbacks.push(frame..now);
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    self.fight.advance([inputs[0].0, inputs[1].0]);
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

    /// The frames that each rollback undid.
    pub fn rollbacks(&self) -> &[Range<Frame>] {
        &self.rollbacks
    }

    /// The checksum of `frame`, as it was last played.
    pub fn checksum(&self, frame: Frame) -> u64 {
        self.checksums[&frame]
    }

    pub fn log(&self) -> &[(u32, String)] {
        self.fight.log()
    }
}
