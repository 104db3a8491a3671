"""Print labelled messages as JSON lines, for the program beside this file to measure detection with.

    pip install --no-deps -r requirements.txt
    export PYTHONHASHSEED=0
    python corpus.py tuning | go run .
    python corpus.py held-out | go run .

The rules were tuned on the first corpus. The second has other people's sentences, and values from other generators.
"""

import csv
import json
import logging
import random
import re
import sys
from collections.abc import Callable, Iterator
from importlib.metadata import distribution
from pathlib import Path

import mimesis
import phonenumbers
from faker import Faker
from faker.config import AVAILABLE_LOCALES

Source = Callable[[], str]
Row = dict[str, str]

SIZE = 2000
SLOT = re.compile(r"\{\{(\w+)\}\}")
# The last two are the names in Presidio's templates.
KINDS = {"card": "card", "iban": "iban", "email": "email", "phone": "phone", "credit_card_number": "card", "phone_number": "phone"}
FULL_WIDTH = {c: c + 0xFEE0 for c in range(0x21, 0x7F)}

logging.disable()  # Faker warns of each IBAN from a country that has none
rng = random.Random(1)
Faker.seed(1)
fakers = [Faker(locale) for locale in sorted(AVAILABLE_LOCALES) if "_" in locale and locale != "fr_QC"]


def fake(method: str) -> Source:
    """Draw from the locales that have their own form of a value."""
    by_provider = {type(getattr(f, method).__self__): f for f in fakers if hasattr(f, method)}
    own = list(by_provider.values())
    return lambda: str(getattr(rng.choice(own), method)())


def shaped(*shapes: str) -> Source:
    """Fill one of the shapes: # is a digit, % one above zero, and ? a capital."""
    return lambda: fakers[0].bothify(rng.choice(shapes), letters="ABCDEFGHJKLMNPRSTUVWXYZ")


def retyped(value: str) -> str:
    """Give one value in five the characters of another keyboard, or of a paste."""
    return rng.choice(
        [value] * 16
        + [value.translate(FULL_WIDTH), value.replace(" ", "\u00a0"), value.replace("-", "\u2011"), value[:5] + "\u200b" + value[5:]]
    )


def grouped(value: str) -> str:
    groups = re.findall(".{1,4}", value)
    if value.isdigit() and len(value) in (14, 15) and rng.random() < 0.7:
        groups = [value[:4], value[4:10], value[10:]]
    return rng.choice(["", "", "", " ", " ", " ", "-", "-", ".", "  "]).join(groups)


def recased(value: str) -> str:
    return rng.choice([value, value, value, value.lower(), value.upper()])


def mistyped(source: Source) -> Source:
    def draw() -> str:
        value = source()
        i = rng.choice([i for i, c in enumerate(value) if c.isdigit() and i > 3])
        return value[:i] + str((int(value[i]) + rng.randint(1, 9)) % 10) + value[i + 1 :]

    return draw


def typed(kind: str, source: Source) -> Source:
    if kind == "phone":
        return lambda: retyped(source().strip())
    if kind == "email":
        return lambda: retyped(recased(source()))
    return lambda: retyped(recased(grouped(source().replace(" ", ""))))


def example_phone(style: int) -> Source:
    types = (phonenumbers.PhoneNumberType.MOBILE, phonenumbers.PhoneNumberType.FIXED_LINE)
    examples = [phonenumbers.example_number_for_type(region, t) for region in sorted(phonenumbers.SUPPORTED_REGIONS) for t in types]
    written = [phonenumbers.format_number(number, style) for number in examples if number]
    return lambda: rng.choice(written)


def date() -> str:
    forms = ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%d-%m-%Y", "%B %d, %Y", "%d %b %Y", "%Y%m%d", "%d %m %Y"]
    forms += ["%Y-%m-%dT%H:%M:%S+02:00", "%Y-%m-%d %H:%M:%S"]
    return f"{fakers[0].date_time_between(1_000_000_000, 1_900_000_000):{rng.choice(forms)}}"


OTHER_VALUES: dict[str, Source] = {
    "date": date,
    "time": shaped("1#:30", "0#:15", "%:45 pm", "1#.30", "0#00", "1#h30", "0#:00-1#:00", "0#00-1#00"),
    "price": shaped("$%#.##", "%.###,## €", "£%,###.##", "%## ### kr", "¥%####", "% ### ###,##", "Rs %,##,###", "%##.##", "USD %######"),
    "order": shaped("%#####", "%#######", "%########", "%#########", "%###########", "00#########", "1##-#######-#######",
                    "ORD-202#-#####", "??%#######", "%#-#####-#####", "%###-####", "%##############", "%###-####-####", "?#?##?"),
    "tracking": shaped("1Z###??###########", "%###########", "%### #### ####", "9400 1### #### #### #### ##", "92####################",
                       "%#########", "??#########GB", "00340434############", "TBA############", "0#############"),
    "ssn": shaped("%##-##-####"),
    "date_time": date,
    "year": shaped("19##", "20##"),
    "age": shaped("%#"),
    "us_driver_license": shaped("?#######", "#########", "?###-####-####"),
    "ip_address": fake("ipv4"),
    "zipcode": fake("postcode"),
}  # fmt: skip
OTHER_VALUES |= {m: fake(m) for m in ("address", "building_number", "postcode", "street_name", "city", "url", "uuid4", "ean13", "isbn13")}
OTHER_VALUES["date_of_birth"] = date
NAME = fake("name")


def messages(name: str, templates: list[str], kind: str = "", source: Source = str) -> Iterator[Row]:
    """Fill the templates, and label the first value of the kind."""
    for _ in range(SIZE):
        row = {"set": name, "kind": kind, "text": ""}
        for i, part in enumerate(SLOT.split(rng.choice(templates))):
            if i % 2 == 0:
                row["text"] += part
            elif "value" not in row and kind and KINDS.get(part, part) in (kind, "value"):
                row["before"], row["value"] = row["text"], source()
                row["text"] += row["value"]
            else:
                row["text"] += OTHER_VALUES.get(part, NAME)()
        yield row


def tuning() -> Iterator[Row]:
    sections = re.split(r"^# (\w+)\n", Path(__file__).with_name("sentences.txt").read_text(encoding="utf-8"), flags=re.MULTILINE)
    sentences = {name: body.strip().splitlines() for name, body in zip(sections[1::2], sections[2::2], strict=True)}
    card, iban = fake("credit_card_number"), fake("iban")
    for kind, origin, source in [
        ("email", "Faker", fake("email")),
        ("iban", "Faker", iban),
        ("iban", "mistyped", mistyped(iban)),
        ("card", "Faker", card),
        ("card", "mistyped", mistyped(card)),
        ("phone", "Faker", fake("phone_number")),
        ("phone", "libphonenumber, national", example_phone(phonenumbers.PhoneNumberFormat.NATIONAL)),
        ("phone", "libphonenumber, international", example_phone(phonenumbers.PhoneNumberFormat.INTERNATIONAL)),
    ]:
        yield from messages(f"{kind}, {origin}, named", sentences[kind], kind, typed(kind, source))
        yield from messages(f"{kind}, {origin}, unnamed", sentences["unnamed"], kind, typed(kind, source))
    yield from messages("ordinary, named", sentences["ordinary"])
    yield from messages(
        "ordinary, unnamed",
        [s.replace("value", v) for s in sentences["unnamed"] for v in ("date", "price", "address", "order", "tracking")],
    )


def held_out() -> Iterator[Row]:
    data = Path(str(distribution("presidio-evaluator").locate_file("presidio_evaluator/data_generator/raw_data")))
    templates = [line.replace("\\n", "\n") for line in (data / "templates.txt").read_text(encoding="utf-8").splitlines()]
    with (data / "FakeNameGenerator.com_3000.csv").open(encoding="utf-8-sig") as file:
        people = list(csv.DictReader(file))
    persons = [mimesis.Person(locale, seed=1) for locale in mimesis.Locale]

    def column(name: str) -> Source:
        return lambda: rng.choice(people)[name]

    def kinds(template: str) -> set[str]:
        return {KINDS[slot] for slot in SLOT.findall(template) if slot in KINDS}

    for kind, origin, source in [
        ("email", "Fake Name Generator", column("EmailAddress")),
        ("email", "Mimesis", lambda: rng.choice(persons).email()),
        ("iban", "Faker", fake("iban")),
        ("card", "Faker", fake("credit_card_number")),
        ("card", "Mimesis", mimesis.Payment(seed=1).credit_card_number),
        ("phone", "Fake Name Generator", column("TelephoneNumber")),
        ("phone", "Mimesis", lambda: rng.choice(persons).phone_number()),
    ]:
        yield from messages(f"{kind}, {origin}", [t for t in templates if kind in kinds(t)], kind, typed(kind, source))
    numeric = OTHER_VALUES.keys() - {"street_name", "city", "url"}
    yield from messages("ordinary", [t for t in templates if not kinds(t) and numeric & set(SLOT.findall(t))])


if __name__ == "__main__":
    corpora = {"tuning": tuning, "held-out": held_out}
    if len(sys.argv) != 2 or sys.argv[1] not in corpora:
        sys.exit(__doc__)
    for message in corpora[sys.argv[1]]():
        print(json.dumps(message))
