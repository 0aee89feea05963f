"""Words that say nothing, or little, about what a text is about."""

# Never indexed.
STOP_WORDS = """
a an the and or but if then so as of to in on at by for from with into onto over under about up
down out off than too very just also only not no nor is are was were be been being am do does did
done doing have has had having will would shall should can could may might must i me my we us our
you your he him his she her it its they them their this that these those there here what which who
whom whose when where why how all any some each every both either such other another same own more
most much many few again ever never always still even yet now please thanks thank ok okay yes yeah
let lets s t d ll re ve m don doesn didn isn aren wasn won couldn shouldn wouldn because while
after before until since through between without within though although however instead otherwise
else like via per etc one something anything nothing everything somehow maybe really actually
"""

# Indexed, but they are in every second prompt: sharing them is no reason to speak.
GENERIC_WORDS = """
add create make write build run use get set put give take go come keep try fix change update edit
remove delete rename move check look see show tell explain find help want need work start stop
continue finish implement call open close read print return turn think know say mean happen seem
new old first last next good bad wrong right big small large little long short quick simple lot
two three four five ten way thing time today day part case kind point place number name value code
file folder directory line function method class variable project repo repository app application
script command tool feature bug issue problem error fail failure pass test spec user data text
list item type version package library module branch commit main master option example comment doc
documentation readme refactor clean difference differ back sure already python node git js
javascript typescript java pytest make bash shell
"""

# They stand between Chinese words as the stop words above stand between English ones.
CHINESE_STOP_WORDS = """
永远 一律 始终 总是 今后 千万 绝对
帮我 一下 一个 这个 那个 这些 那些 这里 怎么 什么 为什么 如何 可以 可能 应该 需要 必须 不能
不要 不会 还是 或者 但是 因为 所以 如果 否则 然后 现在 已经 没有 我们 你们 就是 是否 时候
之后 之前 以后 所有 要不要 能不能 的 了 吗 呢 吧 啊 呀 把 被 给 和 与 或 在 是 有 我 你
它 这 那 就 都 也 还 又 很 太 要 会 请 里 让 先 再 只 不 没 个 到 从 得 着
"""

# Written like identifiers, but as common as the names of other tools.
BRANDS = """
github gitlab postgresql mysql mongodb sqlite graphql openapi oauth pytorch tensorflow numpy fastapi
sqlalchemy macos ios iphone websocket node_js next_js vue_js eslint cmake openai chatgpt vscode
dynamodb powershell k8s s3 ec2 utf8 utf_8 i18n e2e
"""
