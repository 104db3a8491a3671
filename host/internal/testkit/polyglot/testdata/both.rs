use baton::guard::{Answer, Input};
use baton::{Identity, Outcome};

baton::agent! {
    identity: || Identity { name: "both".into(), ..Identity::default() },
    handle: |turn| Ok(Outcome::reply(&turn.message)),
    guard: |input: &Input| Ok(Answer::rewrite(input.text.to_uppercase())),
}
