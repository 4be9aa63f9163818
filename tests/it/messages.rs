//! Messages reach a program that no profile knows, and replies are typed into our own pane.

use crate::chat::Receiver;
use crate::rig::{BASH, BINARY, Rig, Run, calls, until};

#[test]
fn a_message_is_submitted_once_and_its_whole_answer_comes_back() {
    let rig = Rig::new();
    let work = "until [ -e ~/go ]; do sleep 0.02; done; seq -f finding-%g 120";
    let chat = Receiver::new(&rig, "chat", work);
    let ask = [
        "read('chat')",
        r"message('chat', '!one\ntwo @a.ts')",
        "read('chat')",
        "keys('chat', 'Enter')",
    ];
    let agent = rig.agent([calls(ask), calls(["wait('chat')"])]).before(1, "touch ~/go");
    let results = rig.run_with(&agent, &[]).exits(0).results();
    results[3].gave("Enter was not sent");
    assert!(
        results[4]
            .gave("finding-120\n[read off its screen, so it may not be exact or whole]\n[it has answered]")
            .lacks("two")
            .text
            .starts_with("finding-1\n")
    );
    let messages = chat.logged("message");
    assert!(
        matches!(&messages[..], [one] if one.starts_with("[kimi-tmux from:") && one.ends_with("] !one\ntwo @a.ts ")),
        "{messages:?}"
    );
}

#[test]
fn typed_text_and_then_enter_submits() {
    let rig = Rig::new();
    let chat = Receiver::new(&rig, "chat", "");
    rig.call(&["read('chat')", "type('chat', 'hello')", "read('chat')", "keys('chat', 'Enter')"]);
    until("the submit", || chat.logged("message") == ["hello"]);
}

#[test]
fn messages_in_a_row_are_all_sent_before_any_is_waited_for() {
    let rig = Rig::new();
    // Each receiver answers only once the other has its message.
    for (label, other) in [("a", "b"), ("b", "a")] {
        Receiver::new(
            &rig,
            label,
            &format!("until [ -e ../{other}/log ]; do sleep 0.05; done; echo from-{label}"),
        );
    }
    let results = rig.call(&[
        "read('a')",
        "message('a', 'x', true, 20)",
        "read('b')",
        "message('b', 'x', true, 20)",
    ]);
    results[1]
        .gave("from-a\n[read off its screen, so it may not be exact or whole]\n[it has answered]");
    results[3]
        .gave("from-b\n[read off its screen, so it may not be exact or whole]\n[it has answered]");
}

#[test]
fn a_message_that_stays_in_the_box_is_a_failure() {
    let rig = Rig::new();
    let chat = Receiver::new(&rig, "chat", "");
    chat.switch_on("deaf");
    let results = rig.call_with(
        &[],
        &[&["read('chat')", "message('chat', 'hello')"], &["message('chat', 'again')"]],
    );
    results[1].failed("still in its input box").failed("hello");
    results[2].failed("still in its input box").failed("again").lacks("hello");
    assert_eq!(rig.screen(&chat.id).matches("[kimi-tmux").count(), 1);
}

#[test]
fn a_message_goes_nowhere_that_a_shell_could_run_it() {
    let rig = Rig::new();
    let [prompt, busy] = ["", ""].map(|label| rig.shell(label, BASH));
    rig.enter(&busy, "sleep 999");
    until("the command", || rig.format(&busy, "#{pane_current_command}") == "sleep");
    let remote = rig.shell("", r#"sh -c 'stty raw; printf "me@remote:~$ "; exec cat'"#);
    let at_a_shell = "is at a shell, which would run the message";
    let before_a_shell = "the shell behind it could run the message";
    for (pane, why) in [(&prompt, at_a_shell), (&busy, before_a_shell), (&remote, at_a_shell)] {
        rig.call(&[&format!("read('{pane}')"), &format!("message('{pane}', 'hi')")])[1].failed(why);
    }
    let is_a_shell = "is a shell, which would run this message";
    for (pane, why) in [(&busy, before_a_shell), (&remote, is_a_shell)] {
        rig.call(&[
            &format!("read('{pane}')"),
            &format!("send('{pane}', '[tmux-bridge from:a] hi')"),
        ])[1]
            .failed(why);
    }
    for (write, why) in
        [("type", is_a_shell), ("send", is_a_shell), ("run", "a message, not a command")]
    {
        rig.call(&[
            &format!("read('{prompt}')"),
            &format!("{write}('{prompt}', '[tmux-bridge from:a] hi')"),
        ])[1]
            .failed(why);
    }
    assert!([prompt, busy, remote].iter().all(|pane| !rig.screen(pane).contains("hi")));
}

#[test]
fn a_permission_dialog_is_the_users_to_approve() {
    let rig = Rig::new();
    let chat = Receiver::new(&rig, "chat", "touch dialog");
    let replies = [
        "message('chat', 'deploy', wait=true)",
        "message('chat', 'yes')",
        "keys('chat', 'Enter')",
        "send('chat', '1')",
        "keys('chat', 'Escape')",
    ];
    let run = rig
        .run_with(&rig.agent(replies.map(|call| calls(["read('chat')", call]))), &[])
        .says("is waiting for your approval");
    let results = run.results();
    results[1].gave("make deploy").gave("[asking for permission]");
    results[3].failed("never answers");
    results[5].failed("--approve").failed("for_user=true");
    results[7].failed("--approve");
    until("the cancel", || chat.logged("key") == ["\x1b"] && !chat.folder.join("dialog").exists());

    chat.ask(&rig);
    let results = rig.call_with(
        &["--approve"],
        &[&["read('chat')", "keys('chat', '1')"], &["keys('chat', '1')"]],
    );
    results[1].failed("had not seen");
    until("the approval", || chat.logged("key") == ["\x1b", "1"]);
}

#[test]
fn senders_take_turns_and_a_killed_one_leaves_no_lock() {
    let rig = Rig::new();
    let hub = Receiver::new(&rig, "hub", "sleep 0.2");
    let send = |text: &str| {
        let agent = rig.agent([calls(["read('hub')".into(), format!("message('hub', '{text}')")])]);
        rig.binary(&["--json", "--agent-cmd", &agent.command(), "go"]).spawn().unwrap()
    };
    for child in ["one", "two", "three", "four"].map(send) {
        Run::end_of(child).results()[1].gave("Delivered");
    }
    let mut texts: Vec<_> =
        hub.logged("message").iter().map(|it| it.split_once("] ").unwrap().1.to_owned()).collect();
    texts.sort();
    assert_eq!(texts, ["four ", "one ", "three ", "two "]);

    hub.switch_on("deaf");
    let mut stuck = send("five");
    rig.await_text(&hub.id, "five");
    stuck.kill().and_then(|()| stuck.wait()).unwrap();
    rig.call(&["read('hub')", "keys('hub', 'Left')"])[1].gave("pressed in");
}

#[test]
fn a_reply_typed_into_our_pane_reaches_the_model_and_never_the_shell() {
    let rig = Rig::new();
    let own = rig.shell("boss", BASH);
    let type_back = |text| {
        rig.tmux_line(&["send-keys", "-t", &own, "-l", text, ";", "send-keys", "-t", &own, "Enter"])
    };
    let chat = Receiver::new(
        &rig,
        "chat",
        &format!("{}; sleep 999", type_back("[tmux-bridge from:chat] two bugs; touch ran")),
    );
    let agent = rig.agent([calls(["read('chat')", "message('chat', 'review', wait=true)"])]);
    let agent = agent.before(1, &type_back("[tmux-bridge from:other] late\ntouch ran"));
    rig.enter(
        &own,
        &format!(
            "a=$(stty -g); {BINARY} --agent-cmd '{}' go; [ $a = $(stty -g) ] && echo modes-$?",
            agent.command()
        ),
    );
    rig.await_text(&own, "modes-0");
    rig.enter(&own, "echo $((6*7))");
    rig.await_text(&own, "\n42");
    assert!(chat.logged("message")[0].starts_with("[kimi-tmux from:boss id:"));
    assert!(
        agent.prompts()[1].contains("two bugs; touch ran") && agent.prompts()[2].contains("] late")
    );
    assert!(
        rig.screen(&own).contains("received [tmux-bridge from:other] late touch ran")
            && !rig.home.join("ran").exists()
    );
}

#[test]
fn leaving_a_conversation_with_a_reply_due_warns() {
    let rig = Rig::new();
    let own = rig.shell("boss", BASH);
    Receiver::new(&rig, "chat", "sleep 999");
    let agent =
        rig.agent([calls(["read('chat')", "message('chat', 'review', wait=true, timeout=1)"])]);
    rig.enter(&own, &format!("{BINARY} -i --agent-cmd '{}' go", agent.command()));
    rig.await_text(&own, "\nkimi-tmux>");
    rig.enter(&own, "exit");
    rig.await_text(&own, "(chat) may still type its reply");
}

#[test]
fn two_listening_runs_are_peers_and_come_to_a_stop() {
    let rig = Rig::new();
    let [a, b] = [("a", "b"), ("b", "a")].map(|(label, other)| {
        let turn = [
            calls([format!("read('{other}')"), format!("message('{other}', 'your turn')")]),
            "Passed on.".into(),
        ];
        let agent = rig.agent(turn.iter().cycle().take(60));
        let pane = rig.pane(label, &format!("exec {BINARY} -i --agent-cmd '{}'", agent.command()));
        rig.await_text(&pane, "kimi-tmux>");
        (pane, agent)
    });
    rig.call(&["read('a')", "message('a', 'start')"])[1].gave("Delivered");
    rig.await_text(&a.0, "8 turns in a row");
    assert_eq!(a.1.prompts().len(), 16);
    let heard = b.1.prompts().pop().unwrap();
    assert_eq!(heard.matches(&format!("[tmux-bridge from:a pane:{}", a.0)).count(), 8);
    assert!(heard.contains(" ok>") && !heard.contains(" failed>"), "{heard}");
}

#[test]
fn a_wait_is_not_for_an_old_reply_once_the_pane_has_gone_on() {
    for next in ["we type", "the user types", "another program"] {
        let rig = Rig::new();
        let chat =
            Receiver::new(&rig, "chat", "echo >>count; sleep 0.5; echo answer-$(grep -c '' count)");
        let tool = |words: &[&str]| rig.exec(&[&["tool"], words].concat()).exits(0).stdout;
        tool(&["read", "chat"]);
        tool(&["message", "chat", "first"]);
        until("the answer", || rig.screen(&chat.id).replace(' ', "").ends_with("answer-1\n\n>"));
        // The wait is made by a task of its own, so that the caller of `tool` has not seen the new text.
        let submit = || {
            rig.call(&["wait('chat', ['never'], idle=0.3)"]);
            rig.tmux(&["send-keys", "-t", &chat.id, "Enter"]);
            until("the second message", || chat.logged("message").len() == 2);
        };
        match next {
            "we type" => {
                tool(&["read", "chat"]);
                tool(&["type", "chat", "second"]);
                submit();
            }
            "the user types" => {
                tool(&["read", "chat"]);
                rig.tmux(&["send-keys", "-t", &chat.id, "second"]);
                submit();
            }
            _ => {
                rig.tmux(&[
                    "respawn-pane",
                    "-k",
                    "-t",
                    &chat.id,
                    "printf 'answer-2\\n> '; exec cat",
                ]);
                rig.await_text(&chat.id, "answer-2");
            }
        }
        let waited = tool(&["wait", "chat"]);
        assert!(waited.contains("answer-2") && waited.contains("[done]"), "{next}: {waited}");
        assert!(!waited.contains("answer-1"), "{next}: {waited}");
    }
}

#[test]
fn the_answer_to_a_later_message_is_no_part_of_the_reply() {
    let rig = Rig::new();
    Receiver::new(&rig, "chat", "echo >>count; echo answer-$(grep -c '' count)");
    let tool = |words: &[&str]| rig.exec(&[&["tool"], words].concat()).exits(0).stdout;
    tool(&["read", "chat"]);
    tool(&["message", "chat", "first"]);
    rig.call(&["read('chat')", "message('chat', 'second', true)"])[1].gave("answer-2");
    let waited = tool(&["wait", "chat"]);
    assert!(waited.starts_with("answer-1\n[read off its screen"), "{waited}");
    assert!(waited.contains("another message") && !waited.contains("answer-2"), "{waited}");
}
