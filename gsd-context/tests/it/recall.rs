use gsd_context::{patterns_for, recall, what_uses};

use crate::fixture::{Fixture, M001};

fn found(fixture: &Fixture, query: &str) -> Vec<String> {
    recall(&fixture.project(), query, 10)
        .into_iter()
        .map(|hit| format!("{} {}", hit.kind, hit.id))
        .collect()
}

#[test]
fn every_kind_of_source_is_searched() {
    let library = Fixture::library();
    for (query, first) in [
        ("hyphens", "summary M001/S01"),
        ("daylight saving", "research M001/S02"),
        ("fortnight", "decision M001"),
        ("sqlite", "decision D002"),
        ("d002", "decision D002"),
        ("scanner", "knowledge K001"),
    ] {
        assert_eq!(
            found(&library, query).first().map(String::as_str),
            Some(first),
            "{query}"
        );
    }
}

#[test]
fn a_hit_has_its_source_and_the_passage_that_matched() {
    let hits = recall(&Fixture::library().project(), "hyphens", 1);
    assert_eq!(hits[0].source, format!("{M001}/slices/S01/S01-SUMMARY.md"));
    assert!(
        hits[0].text.starts_with("Books can be added") && hits[0].text.contains("hyphens"),
        "{}",
        hits[0].text
    );
}

#[test]
fn superseded_decisions_and_empty_queries_find_nothing() {
    for query in ["spreadsheet", "", "the", "?!"] {
        assert_eq!(found(&Fixture::library(), query), [""; 0], "{query}");
    }
}

#[test]
fn words_match_across_scripts_inflections_and_identifier_styles() {
    let notes = [
        "Call renewLoan first",
        "The HTTPServer is slow",
        "貸出期間は二週間です",
        "期待と時間",
        "Штраф растёт",
        "Cache URLs",
    ];
    let fixture = Fixture::default().with(
        ".gsd/KNOWLEDGE.md",
        notes.map(|note| format!("- {note}\n")).concat(),
    );
    for (query, note) in [
        ("renewing loans", 0),
        ("renew_loan", 0),
        ("http server", 1),
        ("期間", 2),
        ("штраф", 4),
        ("url", 5),
    ] {
        assert_eq!(recall(&fixture.project(), query, 1)[0].text, notes[note]);
    }
}

#[test]
fn a_word_is_found_under_its_affixes_and_accents() {
    let cases = [
        ("결제를 처리할 때", "결제"),
        ("JWT토큰을 검증", "jwt"),
        ("ユーザーアカウントは残す", "アカウント"),
        ("ＡＰＩは秘密", "api"),
        ("Цены хранятся в копейках", "цена"),
        ("Зелёный", "зеленый"),
        ("الأسعار ثابتة", "أسعار"),
        ("המחירים קבועים", "מחירים"),
        ("कीमतें तय हैं", "कीमत"),
        ("ΦΟΡΟΣ", "φόρος"),
        ("Le café ferme", "cafe"),
        ("Die U\u{308}bersicht", "übersicht"),
        ("Eine Straße", "STRASSE"),
        ("İstanbul ofisi", "istanbul"),
        ("Log in by OAuth2", "oauth"),
    ];
    let notes: String = cases
        .iter()
        .map(|(note, _)| format!("- {note}\n"))
        .collect();
    let project = Fixture::default()
        .with(".gsd/KNOWLEDGE.md", notes)
        .project();
    for (note, query) in cases {
        let texts: Vec<_> = recall(&project, query, 10)
            .into_iter()
            .map(|hit| hit.text)
            .collect();
        assert_eq!(texts, [note], "{query}");
    }
}

proptest::proptest! {
    #![proptest_config(crate::fixture::seeded(256))]
    #[test]
    fn a_word_in_any_script_finds_itself(word in "[а-яё]{1,12}|[α-ω]{1,12}|[ا-غ]{1,12}|[가-힣]{1,6}|[ァ-ヶ]{1,8}") {
        let project = Fixture::default().with(".gsd/KNOWLEDGE.md", format!("- {word}\n")).project();
        proptest::prop_assert_eq!(recall(&project, &word, 1).len(), 1);
    }
}

#[test]
fn patterns_match_by_their_words_or_their_slice() {
    let project = Fixture::library().project();
    let texts = |domain| {
        patterns_for(&project, domain, 8)
            .into_iter()
            .map(|hit| hit.text)
            .collect::<Vec<_>>()
    };
    assert_eq!(texts("errors"), ["Errors are subclasses of LibraryError"]);
    assert_eq!(
        texts("catalogue"),
        ["Errors are subclasses of LibraryError"]
    );
    assert_eq!(texts("payments"), [""; 0]);
}

#[test]
fn what_uses_joins_plans_with_real_imports() {
    let fixture = Fixture::library().and(
        "=== library/report.py\nimport library.books\nprint(library.books.find_book('1'))\n\
         === library/notes.py\nimport library.books\n# find_book is slow",
    );
    insta::assert_json_snapshot!(what_uses(&fixture.project(), &fixture, "find_book"));
}
