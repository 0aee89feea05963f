"""One fault has one signature, and two faults have two."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hardwon.actors.faults.log import lines_of
from hardwon.actors.faults.signature import fault_in
from hardwon.protocol.text import plain


def fault(log):
    return fault_in(lines_of(plain(log)))


def python(*frames_and_error):
    *frames, error = frames_and_error
    stack = "".join(f'  File "/w/a.py", line 7, in f\n    {code}\n' for code in frames)
    return f"Traceback (most recent call last):\n{stack}{error}"


# A log, the same fault with other incidentals, and another fault in the same words.
FAMILIES = [
    (
        "src/a.c:3:10: fatal error: zlib.h: No such file or directory\ncompilation terminated.",
        "/w/lib/b.c:88:10: fatal error: zlib.h: No such file or directory",
        "src/a.c:3:10: fatal error: png.h: No such file or directory",
    ),
    (
        "src/a.ts(3,5): error TS2304: Cannot find name 'Cart'.",
        "src/b.ts:91:2 - error TS2304: Cannot find name 'Cart'.\n\nFound 1 error in src/b.ts:91",
        "src/a.ts(3,5): error TS2304: Cannot find name 'Order'.",
    ),
    (
        "Error: ENOENT: no such file or directory, open '/home/a/shop/rates.json'\n    at f (a.js)",
        "Error: ENOENT: no such file or directory, open '/w/pr-7/rates.json'\n    at g (b.js)",
        "Error: ENOENT: no such file or directory, open '/home/a/shop/taxes.json'\n    at f (a.js)",
    ),
    (
        'psql: error: connection to server at "127.0.0.1", port 5432 failed: Connection refused',
        "Error: connect ECONNREFUSED 127.0.0.1:5432\n    at f (a.js)",
        "Error: connect ECONNREFUSED 127.0.0.1:6379\n    at f (a.js)",
    ),
    (
        "curl: (22) The requested URL returned error: 401",
        "  % Total\ncurl: (22) The requested URL returned error: 401",
        "curl: (22) The requested URL returned error: 404",
    ),
    (
        "error: job 3f9a1c7be2 cannot lock /tmp/tmpa8x_k2lq after 3.2s (pid 4411)",
        "error: job 77b0c1d9aa cannot lock /tmp/tmpzz01m3ab after 14.9s (pid 87)",
        "error: job 3f9a1c7be2 cannot lock /tmp/shop.lock after 3.2s (pid 4411)",
    ),
    (
        "A.java:4: error: cannot find symbol\n  Cart c;\n  ^\n  symbol:   class Cart\n  location: class A",
        "B.java:9: error: cannot find symbol\n  Cart d;\n  ^\n  symbol:   class Cart\n  location: class B",
        "A.java:4: error: cannot find symbol\n  Tax c;\n  ^\n  symbol:   class Tax\n  location: class A",
    ),
    (
        python("main()", "return rows[0]", "IndexError: list index out of range"),
        python("job()", "load()", "return rows[0]", "IndexError: list index out of range"),
        python("main()", "return args[1]", "IndexError: list index out of range"),
    ),
    (
        "java.lang.IllegalStateException: No context\n\tat A.f(A.java:1)\nCaused by: java.io.IOException: no keys here",
        "java.lang.RuntimeException: Start-up went badly\nCaused by: java.io.IOException: no keys here",
        "java.lang.IllegalStateException: No context\nCaused by: java.io.IOException: the disk is full",
    ),
    (
        python("load()", "pydantic.ValidationError: 1 validation error for Settings\nqueue_url"),
        python("main()", "pydantic.ValidationError: 1 validation error for Settings\nqueue_url"),
        python("load()", "pydantic.ValidationError: 1 validation error for Settings\nsmtp_host"),
    ),
    (
        "a.go:4:2: no required module provides package x.invalid/a/yaml",
        "b.go:9:2: no required module provides package x.invalid/a/yaml\nFAIL\tshop [setup failed]\nFAIL",
        "a.go:4:2: no required module provides package x.invalid/b/yaml",
    ),
    ("错误：找不到模块 支付", "开始\n错误：找不到模块 支付", "错误：找不到模块 订单"),
]

DISGUISES = [
    lambda log: "\n".join(f"\x1b[31m{line}\x1b[0m\r" for line in log.split("\n")),
    lambda log: "\n".join(f"2027-01-02T08:00:01.250Z {line}" for line in log.split("\n")),
    lambda log: "\n".join(f"web:build: {line}" for line in log.split("\n")),
    lambda log: "\n".join(f"api-1  | {line}" for line in log.split("\n")),
    lambda log: f"{log}\nmake: *** [Makefile:4: test] Error 1",
    lambda log: (
        f"> shop@1.0.0 test\n> ./t\n\n{log}\nnpm error Lifecycle script `test` failed with error:"
    ),
    lambda log: (
        f"a.c:1:1: warning: unknown pragma\ntest_error_path ... ok\nfatal-warnings: off\n{log}"
    ),
    lambda log: f"error: provoked by a test\n7 passed in 0.1s\n{log}",
    lambda log: (
        log
        + "\n"
        + python(
            "run(x)", "subprocess.CalledProcessError: Command 'x' returned non-zero exit status 1."
        )
    ),
]


@pytest.mark.parametrize(("log", "again", "sibling"), FAMILIES)
def test_incidentals_are_masked_and_the_subject_is_kept(log, again, sibling):
    assert fault(log).key == fault(again).key != fault(sibling).key
    assert {fault(disguise(log)).key for disguise in DISGUISES} == {fault(log).key}


@pytest.mark.parametrize(
    "log",
    [
        "",
        "Found 3 errors.",
        "FAILED tests/test_a.py::test_missing_file\n1 failed in 0.1s",
        "error: command failed with exit code 2",
        "Build failed.\nSee the log above for details.",
        "make[1]: *** [Makefile:9: all] Error 2",
    ],
)
def test_with_no_line_that_states_a_fault_there_is_no_signature(log):
    assert fault(log) is None


def test_a_missing_python_module_is_not_the_tool_or_the_node_package_of_its_name():
    module = fault("ModuleNotFoundError: No module named 'docker'")
    assert module.key != fault("sh: 1: docker: not found").key
    assert (
        fault("/usr/bin/python: No module named pytest").key
        == fault("sh: 1: pytest: not found").key
    )


@given(st.text())
def test_any_text_gives_one_short_line_or_nothing(text):
    found = fault(f"Error: {text}")
    assert found is None or (len(found.line) <= 300 and "\n" not in found.line)
