use crate::format::go::strfmt::Format;
use crate::pattern::Pattern;

#[test]
fn patterns_mean_what_they_do_in_go() {
    for (pattern, matched, unmatched) in [
        (r"^\d\w\s$", "1_ ", "١é\u{a0}"),
        (r"^[^\W]\D$", "a١", "éa"),
        (r"\bé", "aé", " é"),
        (r"^\p{Greek}\PL\p{^Lu}$", "α1a", "a1a"),
        (r"(?i)^é$", "É", "e"),
        (r"^a{,2}{x}$", "a{,2}{x}", "aa"),
        (r"^a{2,3}?$", "aaa", "a"),
        (r"^((a{1,40}){1,25})+$", "aaa", "b"),
        (r"^[[:digit:]][[:]+$", "1[:", "1a"),
        (r"^[][a&&b~~]+$", "[]&~", "c"),
        (r"^[\w-.]+$", "a-.", "/"),
        (r"^[+--]$", ",", "."),
        (r"^[[:alpha:]-]+$", "a-", "1"),
        (r"^\Q.*\E\<\_$", ".*<_", "a<_"),
        (r"^\101\x41\x{41}\0\t$", "AAA\0\t", "101"),
        (r"^(?P<a>x)(?<a>y) #$", "xy #", "xy"),
        (r"^a$", "a", "a\n"),
        (r"^(?ii:a|b)(?i-i)c$", "Bc", "BC"),
        (r"^[\x{20}-\x{D800}]$", "é", "\u{e000}"),
    ] {
        let compiled = Pattern::new(pattern).unwrap();
        assert!(compiled.is_match(matched) && !compiled.is_match(unmatched), "{pattern}");
    }
}

#[test]
fn what_go_refuses_is_no_pattern() {
    let refused = r"( ) [a [z-a] [a-\d] * a** a{1001} (a{40}){26} (a{2,}b*){501} a{2,1} \ \1 \8 \e \_\Z \u0041 \xé \p{Nonesuch} \p [[:x:]] (?x) (?!a) (?<=a)";
    for pattern in refused.split(' ') {
        assert!(Pattern::new(pattern).is_err(), "{pattern}");
    }
}

#[test]
fn a_class_of_unclosed_names_is_read_in_one_pass() {
    assert!(Pattern::new(&format!("[{}", "[:".repeat(400_000))).is_err());
}

#[test]
fn formats_take_and_refuse() {
    for (name, taken, refused) in [
        ("bsonobjectid", "507f1f77bcf86cd799439011", "507f"),
        ("byte", "YQ==|YWJj", "|YQ|Y===|Y Q="),
        ("cidr", "10.0.0.0/8|010.0.0.0/08|::/128", "10.0.0.0|10.0.0.0/33|::/+1"),
        ("creditcard", "4111-1111-1111-1111", "4111111111111112|0000000000000000"),
        ("date", "2024-02-29", "2024-2-9|2023-02-29"),
        (
            "date-time",
            "2024-01-01T00:00:00Z|2024-01-01t23:59:59.5-07:00",
            "2024-01-01T24:00:00Z|2024-01-01T00:00:00",
        ),
        ("duration", "1h30m|0|3 days|P1D", "|5|3 moons"),
        ("email", "a@b|team: a@b;|A B <a.b@c.d>|\"a b\"@c", "a|a@|a..b@c|a b@c"),
        ("hexcolor", "#fff|A0B1C2", "#ffff"),
        ("hostname", "a|a-b|ab-c.example|bücher.de", "|ab-c|a.b|a.example.|-a.example"),
        ("ipv4", "1.2.3.4|01.2.3.4|::1.2.3.4", "1.2.3|1.2.3.256|::1"),
        ("ipv6", "::1|::ffff:1.2.3.4", "1.2.3.4|:::"),
        ("isbn", "0-8044-2957-X|978-0321751041", "0321751044|978-0321751042"),
        ("mac", "00:00:5e:00:53:01|0000.5e00.5301", "00:00:5e:00:53|00-00:5e:00:53:01"),
        ("rgbcolor", "rgb(0, 10,255)", "rgb(0,0,256)|rgb(00,0,0)"),
        ("ssn", "123-45-6789|123 45 6789", "123456789"),
        ("uri", "/a|https://u@[::1]:80/a?%|mailto:a", "|a/b|http://a b|http://a:b|/%zz"),
        (
            "uuid4",
            "a987fbc9-4bed-4078-8f07-9141ba07c9f3|A987FBC94BED40788F079141BA07C9F3",
            "a987fbc9-4bed-3078-8f07-9141ba07c9f3",
        ),
    ] {
        let format = Format::named(name).unwrap();
        taken.split('|').for_each(|text| assert!(format.accepts(text), "{name} {text:?}"));
        refused.split('|').for_each(|text| assert!(!format.accepts(text), "{name} {text:?}"));
    }
    assert!(Format::named("int32").is_none());
}

#[test]
fn no_short_text_makes_a_pattern_or_a_format_panic() {
    let formats = ["cidr", "date-time", "duration", "email", "hostname", "isbn", "uri", "uuid4"];
    let formats = formats.map(|name| Format::named(name).unwrap());
    let pieces = ["", "\\", "[", "]", "(?", "{", "}", "p", "x", "Q", "0", "-", ":", "%", "@", "é"];
    for number in 0..1 << 12 {
        let text: String = [0, 4, 8].map(|shift| pieces[number >> shift & 15]).concat();
        assert!(Pattern::new(&text).ok().is_none_or(|pattern| pattern.as_str() == text));
        let padded = format!("2024-01-01T00:00:0{text}+00:0{text}");
        let accepting = formats.iter().filter(|format| format.accepts(&text) | format.accepts(&padded));
        assert!(accepting.count() < formats.len(), "{text}");
    }
}
