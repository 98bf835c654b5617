//! A connection in memory that delays, reorders and loses packets.

use std::{cell::RefCell, ops::RangeInclusive, rc::Rc};

use ggrs::{Message, NonBlockingSocket, PlayerHandle};

#[derive(Clone)]
pub struct Quality {
    /// In frames.
    pub delay: RangeInclusive<u64>,
    /// The share of packets that never arrive.
    pub loss: f32,
}

impl Quality {
    pub const PERFECT: Self = Self { delay: 0..=0, loss: 0.0 };
}

pub struct Network(Rc<RefCell<Link>>);

struct Link {
    seed: u64,
    quality: Quality,
    frame: u64,
    in_flight: Vec<Packet>,
}

struct Packet {
    from: PlayerHandle,
    to: PlayerHandle,
    arrival: u64,
    message: Message,
}

impl Network {
    pub fn new(seed: u64) -> Self {
        let link = Link { seed, quality: Quality::PERFECT, frame: 0, in_flight: Vec::new() };
        Self(Rc::new(RefCell::new(link)))
    }

    pub fn set_quality(&self, quality: Quality) {
        self.0.borrow_mut().quality = quality;
    }

    pub fn next_frame(&self) {
        self.0.borrow_mut().frame += 1;
    }

    pub fn socket(&self, player: PlayerHandle) -> Socket {
        Socket { link: Rc::clone(&self.0), player }
    }
}

/// One end of the connection. A peer's address is its player's number.
pub struct Socket {
    link: Rc<RefCell<Link>>,
    player: PlayerHandle,
}

impl NonBlockingSocket<PlayerHandle> for Socket {
    fn send_to(&mut self, message: &Message, &to: &PlayerHandle) {
        let link = &mut *self.link.borrow_mut();
        // A frame's packets share one fate, so those that ggrs sends by the wall clock do not
        // change the luck of the others.
        let route = (self.player << 2 | to) as u64;
        let mut luck = fastrand::Rng::with_seed(!(link.seed << 32 | link.frame << 4 | route));
        if luck.f32() >= link.quality.loss {
            let arrival = link.frame + luck.u64(link.quality.delay.clone());
            link.in_flight.push(Packet {
                from: self.player,
                to,
                arrival,
                message: message.clone(),
            });
        }
    }

    fn receive_all_messages(&mut self) -> Vec<(PlayerHandle, Message)> {
        let Link { frame, in_flight, .. } = &mut *self.link.borrow_mut();
        in_flight
            .extract_if(.., |packet| packet.to == self.player && packet.arrival <= *frame)
            .map(|packet| (packet.from, packet.message))
            .collect()
    }
}
