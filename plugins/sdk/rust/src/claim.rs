use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Turn, rfc3339, system};

/// How far ahead of this host's clock an honest claim can be dated, in seconds.
const CLOCK_SKEW: f64 = 60.0;

open_enum! {
    /// How the sender came by a claim.
    Basis {
        Observed = "observed",
        Inferred = "inferred",
    }
}

/// A fact that the sender passes on, with how far it can be trusted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    /// The fact.
    pub claim: String,
    /// Whether it was read or worked out.
    pub basis: Basis,
    /// From 0 to 1.
    pub confidence: f64,
    /// Where it came from.
    pub source: String,
    /// When it was checked, in RFC 3339.
    pub checked_at: String,
    /// What could make it wrong.
    #[serde(default, deserialize_with = "crate::wire::or_default")]
    pub caveats: Vec<String>,
}

impl Claim {
    /// A claim that the agent has just read from `source`, with full confidence.
    pub fn observed(claim: impl Into<String>, source: impl Into<String>) -> Self {
        Self { basis: Basis::Observed, ..Self::inferred(claim, source, 1.0) }
    }

    /// A claim that the agent has just worked out.
    pub fn inferred(claim: impl Into<String>, source: impl Into<String>, confidence: f64) -> Self {
        Self {
            claim: claim.into(),
            basis: Basis::Inferred,
            confidence,
            source: source.into(),
            checked_at: rfc3339::format(unix_now() as i64),
            caveats: Vec::new(),
        }
    }

    /// Adds something that could make the claim wrong.
    pub fn caveat(mut self, caveat: impl Into<String>) -> Self {
        self.caveats.push(caveat.into());
        self
    }

    /// Whether its confidence is below `minimum`.
    pub fn is_weak(&self, minimum: f64) -> bool {
        self.confidence < minimum
    }

    /// Whether it was checked more than `max_age` ago. A claim dated in the future is stale too,
    /// or its sender could keep it fresh for ever.
    pub fn is_stale(&self, max_age: Duration) -> bool {
        let fresh = -CLOCK_SKEW..=max_age.as_secs_f64();
        rfc3339::parse(&self.checked_at).is_none_or(|at| !fresh.contains(&(unix_now() - at as f64)))
    }
}

impl Turn {
    /// The claims of the turn's envelope that are weak or stale: those to check again before
    /// acting on them.
    pub fn doubtful(&self, minimum: f64, max_age: Duration) -> Vec<&Claim> {
        let claims = self.envelope.iter().flat_map(|envelope| envelope.claims.iter().flatten());
        claims.filter(|claim| claim.is_weak(minimum) || claim.is_stale(max_age)).collect()
    }
}

fn unix_now() -> f64 {
    system::now().duration_since(std::time::UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}
