//! Secrets are put together at run time, so that no scanner finds one in the source.

mod everyday;
mod hostile_screens;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;

fn random(length: usize, seed: u64) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..length).map(|_| rng.alphanumeric()).collect()
}

fn mask(text: &str) -> String {
    let masked = Redactor::default().mask(text).into_owned();
    assert_eq!(Redactor::default().mask(&masked), masked);
    masked
}

/// Checks that of `layout`, exactly the secret in place of each `§` is masked.
#[track_caller]
fn check(layout: &str, secret: &str) {
    assert_eq!(mask(&layout.replace('§', secret)), layout.replace('§', MASK));
}

fn armour(word: &str, kind: &str) -> String {
    format!("-----{word} {kind}-----")
}

#[test]
fn known_tokens_are_masked() {
    for (prefix, length) in [
        ("ghp_", 36),
        ("github_pat_", 82),
        ("sk-", 48),
        ("sk-ant-api03-", 95),
        ("AIza", 35),
        ("xoxb-1-2-", 24),
        ("hf_", 34),
    ] {
        let token = format!("{prefix}{}", random(length, 1));
        check("Use §. Or \"a\\n§\"\ncommit 3f786850e387550fdab836ed7e6dc881de23001b", &token);
        check("§\nHOME=/root\n§\n3f786850e387550fdab836ed7e6dc881de23001b\n§\nDone\n", &token);
    }
    check("id § ok", &format!("AKIA{}", random(16, 2).to_uppercase()));
    check("jwt §.", &format!("eyJ{}.eyJ{}.{}", random(17, 1), random(40, 2), random(43, 3)));
}

#[test]
fn a_token_is_followed_over_a_hard_wrap() {
    let token = format!("ghp_{}", random(36, 1));
    for at in 1..token.len() {
        let (first, second) = token.split_at(at);
        assert_eq!(
            mask(&format!("│ a {first} │\n│   {second} b │")),
            "│ a [masked] │\n│   [masked] b │"
        );
    }
    let [a, b, c] = [1, 2, 3].map(|seed| random(30, seed));
    for start in ["sk-ant-", "API_KEY="] {
        let masked = mask(&format!("{start}{a}\n  {b}\n  {c}\nnext line"));
        assert!(masked.ends_with("[masked]\n  [masked]\n  [masked]\nnext line"), "{masked}");
    }
    assert_eq!(
        mask("│ DB_URL=pg://me:hun │\n│ ter2@db/x │"),
        "│ DB_URL=pg://me:[masked] │\n│ [masked]@db/x │"
    );
}

#[test]
fn values_with_secret_names_are_masked() {
    for layout in [
        "export DB_PASSWORD=§ && run",
        "PGPASSWORD=§\nHOME=/root",
        "declare -x MY_SECRET=\"§\"",
        "  password: §",
        "password = §",
        "{\"apiKey\": \"§\", \"user\": \"me\"}",
        "config['client_secret'] = '§'",
        "host=db password=§ port=1",
        "GET /a?access_token=§&page=2",
        "DB_PASS=§",
        "postgres://me:§@db:5432/app redis://:§@cache",
    ] {
        for secret in ["hunter", "s3cr3t-Value!", &random(40, 1)] {
            check(layout, secret);
        }
    }
    for layout in [
        "aws_secret_access_key = §",
        "curl -H 'Authorization: Bearer §' x",
        "login --token § now",
        "x-api-key: §",
        "STRIPE_KEY=§",
        "token: §",
    ] {
        check(layout, &format!("{}7", random(39, 2)));
    }
    check("PASSWORD='§' run", "two words");
    check("https://me:§@host/", "p@ss:w");
}

#[test]
fn a_password_after_a_short_flag_is_masked_for_the_programs_that_take_one() {
    for layout in [
        "$ /usr/bin/mysql -u root -p§ shop",
        "sshpass -p § ssh -p 22 host",
        "twine upload -u me -p § dist/a.tar.gz",
        "redis-cli -h db -a '§' ping",
        "curl -s -u admin:§ http://host\ncurl --user=admin:§",
        "mysql -p shop; mkdir -p a/b; curl -u admin http://host; sshpass -p $PASS ssh",
    ] {
        check(layout, "hunter2");
    }
}

#[test]
fn a_private_key_is_masked_with_either_end_missing() {
    let [begin, end] = ["BEGIN", "END"].map(|word| armour(word, "RSA PRIVATE KEY"));
    let line = random(64, 1);
    check(&format!("$ cat key\n{begin}\n§\n§\n{end}\n$ ls\n"), &line);
    check(&format!("{begin}\nProc-Type: 4,ENCRYPTED\n\n§\n$ make all"), &line);
    check(&format!("│ 12 § │\n│ 13 § │\n│ 14 {end} │"), &line);
    check("§\n§\n§\n:", &line);
    check(&format!("§\n{end}"), "abc=");
    check(&format!("\"pem\": \"{begin}\\n§{end}\\n\","), &format!("{line}\\n{line}\\nab==\\n"));

    let [begin, end] = ["BEGIN", "END"].map(|word| armour(word, "CERTIFICATE"));
    let certificate = format!("{begin}\n{line}\n{line}\n{line}\n{end}");
    assert_eq!(mask(&certificate), certificate);
}

#[test]
fn ordinary_screens_are_left_alone() {
    let screen = indoc::indoc! {r#"
        commit 3f786850e387550fdab836ed7e6dc881de23001b (HEAD -> main)
        id: 123e4567-e89b-12d3-a456-426614174000 key: 123e4567-e89b-12d3-a456-426614174000
        e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855  a.tar
        PWD=/home/me SSH_AUTH_SOCK=/tmp/ssh-x/agent.1 TOKEN_FILE=/run/token MAX_TOKENS=4096
        GITHUB_TOKEN=$TOKEN API_KEY="${KEY}" SECRET= PASSWORD=**** USE_TOKEN=true SORT_KEY=name
        token = lexer.next()
        token = tokens[0]
        let token: Token = self.token;
        password = input("Password: ")
        password = args.password
        password: str
        log_passwd: __u32, private_key: ed25519.Ed25519PrivateKey, Token: '#d0d0d0'
        RegEnumKey = win32api.RegEnumKey
        password: Option<String>,
        connect(password=password, token=token, key=len)
        if token == other1234: Token::Ident
        Password:
        Enter password: Sorry, try again.
        Tokens: 12k sent, 1.2k received. Token: 1234
        --- PASS: TestLogin2 (0.00s)
        cat: /etc/passwd: Permission denied
        passwd: password updated successfully
          --password PASSWORD   the password
        pip install sk-learn-compatible-estimators hf_hub_download npm_config_registry
        http://localhost:8080/a@b ssh://git@host:22/repo.git https://user:$PASS@host
        task-0123456789abcdefghijklmnop ASIAN markets
    "#};
    assert_eq!(mask(screen), screen);
    assert!(matches!(Redactor::default().mask(screen), Cow::Borrowed(_)));
}

#[test]
fn everyday_secrets_are_masked() {
    let (long, hex) = (format!("7{}", random(23, 3)), "9f86d081884c7d659a2feaa0c55ad015");
    let any = everyday::ANY_SECRET
        .iter()
        .flat_map(|form| ["hunter2!", "Summer2024", &long, hex].map(|it| (form, it)));
    let long = everyday::RANDOM_SECRET.iter().flat_map(|form| [&long, hex].map(|it| (form, it)));
    let is_wrong = |(form, secret): &(&&str, &str)| {
        mask(&form.replace('§', secret)) != form.replace('§', MASK)
    };
    let wrong: Vec<_> =
        any.chain(long).filter(is_wrong).map(|(form, it)| mask(&form.replace('§', it))).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_password_of_words_or_odd_signs_is_masked_where_it_is_plainly_a_value() {
    for layout in [
        "DB_PASSWORD=§",
        "\"password\": \"§\",",
        "Server=db;Password=§;",
        "run --password=§",
        "pg://me:§@db",
    ] {
        for secret in ["MySecretPassword", "correct-Horse-battery", "my_db_pass"] {
            check(layout, secret);
        }
    }
    check("password: '§'", "(xK9#mP2q");
    check("  password: §", "MyDogRex2020");
}

#[test]
fn code_that_only_speaks_of_secrets_is_left_alone() {
    let changed: Vec<_> = everyday::CODE.iter().filter(|line| mask(line) != **line).collect();
    assert!(changed.is_empty(), "{changed:#?}");
}

#[test]
fn colour_and_markdown_hide_no_secret() {
    let secret = random(24, 7);
    #[rustfmt::skip]
    let layouts = [
        "Set **DB_PASSWORD**: `§` and retry.", "- **Password:** §", "*API_TOKEN* = **§**", "`API_KEY`: `§`",
        "Use `API_KEY=§` there.", "DB\\_PASSWORD=`§`", "<b>password</b>: <code>§</code>", "| `DB_PASSWORD` | `§` |",
        "\x1b[1mAPI_TOKEN\x1b[0m=\x1b[32m§\x1b[0m\r\n", "\x1b]0;é\x07\x1b[34m\"secret\"\x1b[m: \"§\"",
    ];
    for layout in layouts {
        let masked = mask(&layout.replace('§', &secret));
        assert!(masked.contains(MASK) && !masked.contains(&secret), "{masked:?}");
    }
    let token = random(36, 1);
    assert!(!mask(&format!("ghp_{}\x1b[31m{}", &token[..9], &token[9..])).contains(&token[20..]));
    for text in ["TOKEN=`cat token file`", "char *password = prompt();", "**Password:** ********"] {
        assert_eq!(mask(text), text);
    }
}

#[test]
fn a_password_that_is_echoed_into_a_login_is_masked() {
    assert_eq!(
        mask("$ echo hunter22 | docker login --password-stdin"),
        "$ echo [masked] | docker login --password-stdin"
    );
    assert_eq!(mask("echo -n 'a b c' | sudo -S ls"), "echo -n '[masked]' | sudo -S ls");
    let by_name = "echo \"$TOKEN\" | gh auth login --with-token";
    assert_eq!(mask(by_name), by_name);
}

#[test]
fn extra_patterns_mask_their_match() {
    let redactor =
        Redactor::new(&[r"^acme-\d+", r"(?s)<<.*>>", "ask", "x*"].map(String::from)).unwrap();
    assert_eq!(redactor.mask("a\nacme-12 <<b\n\nc>>"), "a\n[masked] [masked]\n\n[masked]");
    assert!(Redactor::new(&["(".into()]).unwrap_err().to_string().contains("`(`"));
}

/// `benches/growth.rs` times the same screens.
#[test]
fn a_screen_that_is_built_to_be_slow_hides_no_secret_after_it() {
    const TIMES: usize = 1000;
    let token = format!("ghp_{}", random(36, 1));
    for unit in hostile_screens::UNITS {
        let expected = match unit {
            "secret=aB3dE\n" => "secret=[masked]\n".repeat(TIMES),
            _ => unit.repeat(TIMES),
        };
        let masked = mask(&format!("{}\n\nUse {token}.", unit.repeat(TIMES)));
        assert!(masked == format!("{expected}\n\nUse [masked]."), "for {unit:?}");
    }
}

fn screens() -> impl Strategy<Value = String> {
    let fixed = [
        "\n",
        " ",
        "│",
        "é",
        "=",
        ":",
        "\"",
        "'",
        "\\",
        "@",
        "://",
        ".",
        "-",
        " --",
        "ghp_",
        "sk-",
        "TOKEN",
        "password",
        "key",
        "Authorization: Basic ",
        "a1",
        MASK,
    ];
    let made = [
        random(12, 1),
        random(64, 2),
        armour("BEGIN", "PRIVATE KEY"),
        armour("END", "PRIVATE KEY"),
    ];
    let pieces: Vec<_> = fixed.map(String::from).into_iter().chain(made).collect();
    prop::collection::vec(select(pieces), 0..30).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn masking_is_idempotent_and_keeps_the_lines(screen in screens()) {
        prop_assert_eq!(mask(&screen).split('\n').count(), screen.split('\n').count());
    }
}
