//! Times as claims carry them, in whole seconds since 1970.

const DAY: i64 = 86_400;

/// The days from 1970 to the first of a month.
fn days_until(year: i64, month: i64) -> i64 {
    const BEFORE: [i64; 12] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334];
    let leap_days = |through: i64| through / 4 - through / 100 + through / 400;
    let last_february = if month > 2 { year } else { year - 1 };
    (year - 1970) * 365 + leap_days(last_february) - leap_days(1969) + BEFORE[month as usize - 1]
}

pub fn format(seconds: i64) -> String {
    let (days, time) = (seconds / DAY, seconds % DAY);
    let mut year = 1970 + days / 366;
    while days_until(year + 1, 1) <= days {
        year += 1;
    }
    let month = (1..=12).rfind(|&month| days_until(year, month) <= days).unwrap_or(1);
    let day = days - days_until(year, month) + 1;
    let (hour, minute, second) = (time / 3600, time / 60 % 60, time % 60);
    format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}Z")
}

pub fn parse(text: &str) -> Option<i64> {
    let number = |from: usize, size: usize| text.get(from..from + size)?.parse::<i64>().ok();
    let month = number(5, 2).filter(|month| (1..=12).contains(month))?;
    let days = days_until(number(0, 4)?, month) + number(8, 2)? - 1;
    let local = days * DAY + number(11, 2)? * 3600 + number(14, 2)? * 60 + number(17, 2)?;
    if text.ends_with(['Z', 'z']) {
        return Some(local);
    }
    let zone = text.len() - "+00:00".len();
    let offset = number(zone + 1, 2)? * 3600 + number(zone + 4, 2)? * 60;
    match text.as_bytes()[zone] {
        b'+' => Some(local - offset),
        b'-' => Some(local + offset),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_times() {
        for (text, seconds) in [
            ("1970-01-01T00:00:00Z", 0),
            ("2000-02-29T23:59:59Z", 951_868_799),
            ("2100-03-01T00:00:00Z", 4_107_542_400),
        ] {
            assert_eq!((format(seconds).as_str(), parse(text)), (text, Some(seconds)));
        }
        assert_eq!(parse("1970-01-01T02:30:07.25+02:30"), Some(7));
        assert_eq!(parse("1969-12-31T23:00:00-01:00"), Some(0));
    }

    #[test]
    fn every_day_comes_back() {
        for seconds in (0..60_000).map(|day| day * (DAY + 1)) {
            assert_eq!(parse(&format(seconds)), Some(seconds));
        }
    }

    #[test]
    fn other_text_is_no_time() {
        for text in ["", "yesterday", "2026-13-01T00:00:00Z", "2026-01-01T00:00:00", "202é-01-01"]
        {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
