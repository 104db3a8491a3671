// Looks up parcels by their tracking numbers, on the bare ABI. Build it with
//
//   zig cc --target=wasm32-freestanding -O2 -nostdlib -Wl,--no-entry -o tracking.wasm tracking.c json.c

#include "baton.h"
#include "json.h"

// Writes JSON without escaping its quotes.
#define JSON(...) TEXT(#__VA_ARGS__)

static void answer(Text text) { baton_write(text.at, text.size); }

static Text pending(size_t size) {
    char *bytes = allocate(size);
    baton_read(bytes);
    return (Text){bytes, size};
}

BATON_EXPORT("baton_describe") void describe(size_t size) {
    (void)size;
    answer(JSON({"name": "tracking", "version": "1.0.0", "vendor": "Baton examples",
                 "description": "Where a parcel is, by its tracking number."}));
}

BATON_EXPORT("baton_scope") void scope(size_t size) {
    (void)size;
    answer(JSON({
        "topics": [{"topic": "tracking", "description": "Where a parcel is that has been sent", "examples": [
            "track my parcel", "where is my package now?", "has my parcel been delivered yet?",
            "track the package with this tracking number", "the tracking has not moved, where is it?",
            "has the package been delivered?", "where is my parcel?", "look up a tracking number"]}],
        "accepts": {"type": "object", "properties": {"number": {"type": "string"}}}
    }));
}

BATON_EXPORT("baton_transfers") void transfers(size_t size) {
    (void)size;
    answer(JSON({
        "transfers": [
            {"to": "shipping", "when": "The price of sending a parcel", "examples": [
                "what are your shipping rates?", "I need a shipping quote",
                "quote me the postage for a 2 kg box", "what does postage cost for a heavy box?",
                "how much does shipping cost?", "price of shipping to send a 5 kg box"]},
            {"to": "billing", "when": "Invoices, charges and refunds", "examples": [
                "show my invoices", "I want a refund", "refund the charge on my card",
                "the invoice shows a wrong charge", "I need a copy of my last invoice", "refund that invoice"]}],
        "otherwise": "router",
        "done": "The user knows where their parcel is."
    }));
}

// A number has two letters, eight digits, a check digit and two letters, as in the UPU's S10.
static const char shape[] = "AA000000000AA";
enum { NUMBER_SIZE = sizeof shape - 1, FIRST_DIGIT = 2, CHECK_DIGIT = 10 };

static char upper(char c) { return c >= 'a' && c <= 'z' ? (char)(c - 'a' + 'A') : c; }

static bool fits(char c, char kind) { return kind == 'A' ? c >= 'A' && c <= 'Z' : c >= '0' && c <= '9'; }

// Returns the first tracking number in text, in capitals, or no text.
static Text find_number(Text text) {
    char *number = allocate(NUMBER_SIZE);
    for (size_t start = 0; start + NUMBER_SIZE <= text.size; start++) {
        size_t i = 0;
        while (i < NUMBER_SIZE && fits(number[i] = upper(text.at[start + i]), shape[i])) i++;
        if (i == NUMBER_SIZE) return (Text){number, NUMBER_SIZE};
    }
    return TEXT("");
}

static bool checks_out(Text number) {
    static const int weights[] = {8, 6, 4, 2, 3, 5, 9, 7};
    if (number.size != NUMBER_SIZE) return false;
    int sum = 0;
    for (int i = 0; i < CHECK_DIGIT - FIRST_DIGIT; i++) sum += weights[i] * (number.at[FIRST_DIGIT + i] - '0');
    int check = 11 - sum % 11;
    return number.at[CHECK_DIGIT] - '0' == (check == 10 ? 0 : check == 11 ? 5 : check);
}

static Text whereabouts(Text number) {
    const struct { Text number, status; } parcels[] = {
        {TEXT("CP473124829DE"), TEXT(" is held at customs in Oslo until the import tax is paid.")},
        {TEXT("CP123456785DE"), TEXT(" was delivered in Lyon, and signed for.")},
        {TEXT("RR000000005DE"), TEXT(" has left Frankfurt by air for Toronto.")},
    };
    if (!checks_out(number)) return TEXT(" has a wrong check digit. Please look for a typing error.");
    for (size_t i = 0; i < sizeof parcels / sizeof *parcels; i++) {
        if (equal(number, parcels[i].number)) return parcels[i].status;
    }
    return TEXT(" has not been scanned yet.");
}

static Text input_number(Text envelope) { return member(member(envelope, TEXT("inputs")), TEXT("number")); }

BATON_EXPORT("baton_accept") void accept(size_t size) {
    Text number = input_number(pending(size));
    if (number.size == 0 || checks_out(find_number(number))) {
        answer(JSON({"ack": true}));
    } else {
        answer(JSON({"reject": {"field": "inputs.number", "reason": "It is no valid tracking number."}}));
    }
}

static Text reply(Text text) { return JOIN(TEXT("{\"kind\":\"reply\",\"text\":\""), text, TEXT("\"}")); }

static Text result(Text status, Text value) {
    return JOIN(TEXT("{\"kind\":\"result\",\"result\":{\"status\":\""), status, TEXT("\",\"value\":\""), value,
                TEXT("\",\"changed\":[],\"unverified\":[]}}"));
}

// A long message would overrun the envelope's budget, and the receiver gets it anyway.
static Text transfer(Text role, Text message) {
    Text task = message.size <= 400 ? JOIN(TEXT("Help the user, who wrote: "), message)
                                    : TEXT("Help the user with their last message.");
    return JOIN(TEXT("{\"kind\":\"transfer\",\"to\":\""), role, TEXT("\",\"envelope\":{\"version\":1,\"task\":\""), task,
                TEXT("\",\"inputs\":{},\"constraints\":[],\"done_criteria\":[\"The user has their answer.\"]}}"));
}

static Text outcome(Text turn) {
    Text message = member(turn, TEXT("message"));
    Text handed = find_number(input_number(member(turn, TEXT("envelope"))));
    Text question = TEXT("What is the tracking number? It looks like CP123456785DE.");
    if (equal(member(turn, TEXT("delegated")), TEXT("true"))) {
        return handed.size > 0 ? result(TEXT("done"), JOIN(handed, whereabouts(handed)))
                               : result(TEXT("needs_decision"), question);
    }
    if (member(turn, TEXT("rejection")).size > 0) return reply(TEXT("I could not pass that on. I can only track parcels."));
    Text number = find_number(message);
    if (number.size > 0) return reply(JOIN(number, whereabouts(number)));

    Text request = JOIN(TEXT("{\"text\":\""), message, TEXT("\"}"));
    Text match = member(pending(baton_match(request.at, request.size)), TEXT("ok"));
    Text verdict = member(match, TEXT("verdict"));
    if (equal(verdict, TEXT("mine"))) return reply(handed.size > 0 ? JOIN(handed, whereabouts(handed)) : question);
    return transfer(equal(verdict, TEXT("transfer")) ? member(match, TEXT("to")) : TEXT("router"), message);
}

BATON_EXPORT("baton_handle") void handle(size_t size) { answer(outcome(pending(size))); }
