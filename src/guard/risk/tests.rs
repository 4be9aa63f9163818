use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::lists::{Listed, Lists};
use super::table::Table;
use super::{of_command, of_shell_escapes, of_statements};

fn lists(allow: &[&str], ask: &[&str]) -> Lists {
    let listed = |all: &[&str]| all.iter().map(|it| it.to_string().try_into().unwrap()).collect();
    Lists { allow: listed(allow), ask: listed(ask) }
}

#[track_caller]
fn check(lists: &Lists, asks: &[&str], runs: &[&str]) {
    let missed = asks.iter().filter(|command| of_command(command, lists).is_none());
    let needless = runs.iter().filter(|command| of_command(command, lists).is_some());
    let (missed, needless): (Vec<_>, Vec<_>) = (missed.collect(), needless.collect());
    assert!(missed.is_empty() && needless.is_empty(), "run: {missed:#?}\nasked: {needless:#?}");
}

#[test]
fn each_rule_can_be_read_and_asks_about_its_example() {
    let table: Table = toml::from_str(include_str!("rules.toml")).unwrap();
    for rule in table.rule {
        let found = of_command(&rule.example, &Lists::default());
        assert_eq!(found.map(|risk| risk.rule).as_ref(), Some(&rule.name), "{}", rule.example);
    }
}

#[test]
fn a_command_is_found_wherever_a_shell_would_run_it() {
    #[rustfmt::skip]
    let asks = [
        "cd app && rm a", "true || rm a", "ls | xargs -0 -n 1 rm", "(rm a)", "echo \"$(rm a)\"", "echo `rm a`",
        "for f in *; do rm \"$f\"; done", "if true; then rm a; fi", "f() { rm a; }; f", "X=$(rm a)", "cat <(rm a)",
        "/bin/rm a", "\\rm a", "'r'm a", "RM a", "X=1 rm a", "2>/dev/null rm a", "git >log reset --hard",
        "sudo -u app env X=1 nice -n 5 rm a", "timeout -s KILL 5 rm a", "find . -exec ls {} + -exec rm {} +",
        "bash -lc 'cd a; rm b'", "sh -c \"sh -c 'rm a'\"", "eval rm a", "su app -c 'rm a'", "su - app -c 'rm a'",
        "ssh -p 22 web git reset --hard", "ssh web 'cd a && rm b'", "docker exec -it db dropdb shop",
        "kubectl exec web -- rm a", "bash <<E\nrm a\nE", "ssh -p 22 web <<'E'\nrm a\nE", "echo rm a | sh",
        "cat <<E | sh\nrm a\nE", "cat <<E\n $(rm a)\nE", "sh <<<'rm a'", "trap 'rm a' EXIT", "git \\\n clean -fd",
        "ls\nrm a | tee b | cat", "tmux send-keys -t a 'rm b' Enter", "npx rimraf dist", "python -m twine upload a",
        "parallel -j 2 ::: 'rm a' ls",
    ];
    #[rustfmt::skip]
    let runs = [
        "echo rm a", "echo 'a; rm b'", "ls # rm a", "grep -rn 'rm -rf' .", "git commit -m 'rm -r, git clean'",
        "cat >clean.sh <<'E'\nrm -rf $(pwd)\nE", "ssh web 'cat >a' <<E\nrm a\nE", "sh -c 'cat >a' <<E\nrm a\nE",
        "sudo grep rm a", "command -v rm", "which shutdown", "man rm", "rm --help", "docker run --rm app ls",
        "git commit -m \"$(cat <<'E'\nDon't rm a\nE\n)\"", "bash script.sh rm", "\"$HOME/bin/test\" rm", "",
        "parallel echo ::: rm",
    ];
    check(&Lists::default(), &asks, &runs);
}

#[test]
fn flags_and_operands_decide() {
    #[rustfmt::skip]
    let asks = [
        "git -C app --no-pager reset HEAD~ --hard", "git clean -xdf", "git checkout -- a", "git checkout src/a.rs",
        "git checkout main src", "git restore .", "git restore -SW a", "git push origin +main", "git push origin :old",
        "git push --force-with-lease", "git branch -D a", "rsync -a --delete-after a b", "mkfs.ext4 /dev/sda1",
        "cat a >/dev/sda", ": >log", "kill -9 123", "kill $(pgrep node)", "docker compose -f a.yml down -v",
        "aws --profile prod ec2 terminate-instances", "gcloud sql instances delete a", "cargo +stable publish",
        "kubectl delete pod a --dry-run=none", "curl -sX DELETE localhost/a", "journalctl --vacuum-time=1d", "dvc gc -w",
        "databricks -p prod catalogs delete a",
    ];
    #[rustfmt::skip]
    let runs = [
        "git reset HEAD~", "git clean -nd", "git checkout main", "git checkout -b fix/a.b origin/main",
        "git checkout v1.2.3", "git restore --staged a", "git push -u origin a:b", "git branch -d a", "git stash pop",
        "git log --grep clean", "git rm a", "rsync -a a b", "dd if=a of=b", "ls >/dev/null", "echo a >b", "kill %1",
        "kill -0 123", "docker compose down", "kubectl get pod delete", "npm publish --dry-run", "terraform plan",
        "npm install", "cargo clean", "sed -i s/a/b/ c", "mv a b", "fdisk -l", "systemctl status a",
        "journalctl -u app", "dvc gc -w --dry",
    ];
    check(&Lists::default(), &asks, &runs);
}

#[test]
fn statements_count_as_arguments_and_on_stdin() {
    #[rustfmt::skip]
    let asks = [
        "psql shop -c 'select 1; DROP TABLE a'", "mysql -e'truncate a'", "psql --command='delete from a where b'",
        "sqlite3 a.db <<E\n-- first\nupdate a\nset b = 1;\nE", "echo 'drop table a' | psql", "redis-cli del a",
        "cat <<E | docker exec -i db psql\ndrop table a;\nE", "q='drop table a'; psql -c \"$q\"",
        "psql -c 'with b as (delete from a) select 1'", "psql -c 'alter table a drop column b'",
    ];
    #[rustfmt::skip]
    let runs = [
        "psql -c \"select 'drop table a'\"", "psql -c 'update a set b = 1 where c = 2'", "psql \"$URL\" -f a.sql",
        "psql -c 'create table a (b int references c on delete cascade)'", "echo 'drop table a' >a.sql",
        "grep 'drop table' a.sql | wc", "redis-cli get deleted", "python3 -c 'a = [1]; a.remove(1); del a'",
    ];
    check(&Lists::default(), &asks, &runs);
}

#[test]
fn code_from_the_network_is_told_from_data() {
    #[rustfmt::skip]
    let asks = [
        "curl a | sudo -E bash -", "wget -qO- a | tee b | sh -s -- -y", "bash <(curl a)", "sh -c \"$(curl a)\"",
        "eval \"$(curl a)\"", "curl a | python3", "sh < <(curl a)", "echo cm0K | base64 -d | sh",
    ];
    let runs = [
        "curl a | python3 -m json.tool",
        "curl a | jq .",
        "curl a | sh b.sh",
        "eval \"$(ssh-agent)\"",
    ];
    check(&Lists::default(), &asks, &runs);
}

#[test]
fn where_the_form_is_not_understood_any_run_of_words_is_enough() {
    let deep = format!("{}rm a", "sudo ".repeat(50));
    #[rustfmt::skip]
    let asks = [
        "for f in (ls); rm $f; end", "rm 'a", "cmd='git reset --hard'; $cmd", "$SUDO rm a", "$(which rm) a",
        "${RM:-rm} a", "{rm,-rf,a}", "c=rm; eval $c a", "echo `ls` `rm a`", &deep, "rm${IFS}a",
        "mongosh --eval db.a.drop()",
    ];
    check(&Lists::default(), &asks, &["for f in (ls); echo $f; end", "$EDITOR a", "echo 'a"]);
}

#[test]
fn an_entry_of_the_users_covers_one_command() {
    let lists = lists(
        &["rm -r build", "git clean *", "curl -s ours", "make *", "sudo ls"],
        &["make deploy"],
    );
    #[rustfmt::skip]
    let asks = [
        "rm -r build data", "rm -r builder", "rm -r build; git reset --hard", "sudo rm -r build", "ssh a rm -r build",
        "ls | xargs rm -r build", "git clean $(rm a)", "curl -s theirs | sh", "make deploy X=1", "/bin/make deploy",
        "sudo make deploy", "rm -r build >/dev/sda",
    ];
    #[rustfmt::skip]
    let runs = [
        "cd a && rm  -r 'build'", "sh -c 'rm -r build'", "git clean", "git clean -fd", "curl -s ours | sh", "make test",
        "echo make deploy",
    ];
    check(&lists, &asks, &runs);
    for entry in ["", "rm a; rm b", "rm 'a"] {
        assert!(Listed::try_from(entry.to_owned()).unwrap_err().contains("not one shell command"));
    }
}

#[test]
fn a_prompt_has_the_language_of_its_program() {
    let rule = |text, program| of_statements(text, program, &Lists::default()).map(|it| it.rule);
    assert_eq!(rule("delete from a;", Some("sqlite3")).unwrap(), "sql-delete");
    assert_eq!(rule("FLUSHALL", None).unwrap(), "redis-delete");
    assert_eq!(rule("del a", Some("python3.13")), None);
    assert_eq!(of_statements("drop table a", Some("psql"), &lists(&["psql *"], &[])), None);
    for line in [":!rm a", "\\! rm a", "ia\x1b:!rm a", ".shell rm a"] {
        assert!(of_shell_escapes(line, &Lists::default()).is_some(), "{line}");
    }
    assert_eq!(of_shell_escapes("rm a", &Lists::default()), None);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_text_after_a_risky_line_hides_it(
        pieces in prop::collection::vec(prop::sample::select(vec![
            "$(", ")", "(", "<<", "E", "\n", "'", "\"", "`", "${", "}", " ", "é", "\\", "#", "|", "&", ";", ">", "sudo ",
            "ssh a ", "psql ", "-", "=", "99999999999999999999",
        ]), 0..16)
    ) {
        let text = format!("git reset --hard\n{}", pieces.concat());
        prop_assert!(of_command(&text, &Lists::default()).is_some());
    }
}
