"""Text that a stranger might put in a feed or a command, for property tests."""

from hypothesis import strategies as st

from core.domain.chat import Bold, Code, Link, StoryCard

FRAGMENTS = [
    *(
        "@everyone",
        "@here",
        "@channel",
        "<!channel>",
        "<!here|here>",
        "<!subteam^S1>",
        "<@U1>",
        "<@1>",
        "<@&1>",
        "<#1>",
    ),
    *("<https://evil.test|bank>", "[bank](https://evil.test)", "a](https://evil.test) [b", "https://evil.test"),
    *("discord.gg/x", "&lt;", "&amp;", "&", "<", ">", "|", "*", "_", "~", "`", "```", "\\", "||", "[", "]", ")", "("),
    *("\n# ", "\n> ", "\u202e", "\ud83d", "\x00", "🚀", "👨‍👩‍👧", " ", "word", "新闻"),
]

short_text = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=8).map("".join)
text = st.builds(lambda words, times: words * times, short_text, st.sampled_from([1, 1, 1, 40, 300]))
urls = st.builds("https://news.test/{}".format, text) | st.sampled_from(["!channel", "@U1", "javascript:x", ""])
spans = st.one_of(text, st.builds(Bold, text), st.builds(Code, text), st.builds(Link, text, urls))
lines = st.lists(st.lists(spans, max_size=3), max_size=4)
long_urls = st.builds(lambda length: "https://news.test/" + "a" * length, st.sampled_from([1, 900, 1700]))
stories = st.lists(st.tuples(text, long_urls, lines), min_size=1, max_size=10).map(
    lambda drawn: [StoryCard(*story, position) for position, story in enumerate(drawn, 1)]
)
