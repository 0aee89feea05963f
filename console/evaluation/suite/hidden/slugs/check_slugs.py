from slugs import slug

assert slug("Hello, World!") == "hello-world"
assert slug("  3 ways -- to win ") == "3-ways-to-win"
assert slug("plain") == "plain"
assert slug("?!") == ""
