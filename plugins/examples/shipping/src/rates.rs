//! A sample rate card, for parcels sent from Germany.

pub const MAX_GRAMS: u32 = 30_000;

pub struct Rate {
    pub country: &'static str,
    first_kilo_cents: u32,
    further_kilo_cents: u32,
    days: u32,
}

const fn rate(country: &'static str, first: u32, further: u32, days: u32) -> Rate {
    Rate { country, first_kilo_cents: first, further_kilo_cents: further, days }
}

const RATES: [Rate; 6] = [
    rate("Germany", 490, 60, 2),
    rate("France", 990, 140, 3),
    rate("Switzerland", 1590, 210, 4),
    rate("Norway", 1690, 250, 5),
    rate("Canada", 2790, 640, 9),
    rate("Japan", 2990, 720, 8),
];

/// The rate for the first country on the card that `text` names.
pub fn find(text: &str) -> Option<&'static Rate> {
    let text = text.to_lowercase();
    RATES.iter().find(|rate| text.contains(&rate.country.to_lowercase()))
}

pub fn countries() -> String {
    RATES.map(|rate| rate.country).join(", ")
}

impl Rate {
    /// The price in cents, charged for each kilo begun, or `None` if the parcel cannot be sent.
    pub fn cents(&self, grams: u32) -> Option<u32> {
        let further_kilos = grams.div_ceil(1000).checked_sub(1)?;
        (grams <= MAX_GRAMS)
            .then(|| self.first_kilo_cents + further_kilos * self.further_kilo_cents)
    }

    pub fn quote(&self, grams: u32) -> Option<String> {
        let (cents, kilos) = (self.cents(grams)?, f64::from(grams) / 1000.0);
        let price = format!("EUR {}.{:02}", cents / 100, cents % 100);
        let Self { country, days, .. } = self;
        Some(format!("{kilos} kg to {country} costs {price} and takes {days} working days."))
    }
}

/// The first weight in `text`, such as "2.5 kg" or "800g".
pub fn grams(text: &str) -> Option<u32> {
    let text = text.to_lowercase().replace(',', ".");
    let mut rest = text.as_str();
    loop {
        rest = &rest[rest.find(|c: char| c.is_ascii_digit())?..];
        let (number, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.')?);
        rest = after;
        let per_unit = match after.trim_start().split(|c: char| !c.is_alphabetic()).next()? {
            "kg" | "kilo" | "kilos" | "kilogram" | "kilograms" => 1000.0,
            "g" | "gram" | "grams" => 1.0,
            "lb" | "lbs" | "pound" | "pounds" => 453.6,
            _ => continue,
        };
        return Some((number.parse::<f64>().ok()? * per_unit).round() as u32);
    }
}
