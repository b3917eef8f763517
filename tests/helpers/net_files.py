"""One small net in each of the other tools' formats."""

NET = """|0|
a comment
|
f 1 2 1 2 1 0 0
K 3 0 0 0
a|tag -1 1.0 1.0 1.0 0.8 0
b 0 3.0 1.0 3.0 0.8 0
speed 0.5 0 0 0
G1 0.0 0.0 1
t -1 0 0 1 0 2.0 1.0 2.0 0.8 2.0 1.2 0
1 1 1 0
2.5 1.5
1
-1 2 0 0
0
u 1.0 1 1 1 0 2.0 2.0 2.0 1.8 2.0 2.2 0
20000 2 0 0
1
20000 1 0 0
0
"""
PNPRO = """<project name="n" version="121"><gspn name="n"><nodes>
<place name="a" marking="K" x="2" y="2"/><place name="b" x="10" y="2"/>
<transition name="t" type="EXP" delay="speed"/><transition name="u" type="IMM"/>
<constant name="speed" value="1 / (half + 1)"/><constant name="half" value="1"/>
<constant name="K" value="3"/></nodes><edges>
<arc kind="INPUT" tail="a" head="t"/><arc kind="OUTPUT" tail="t" head="b"/>
<arc kind="INPUT" tail="b" head="u" mult="K"/><arc kind="OUTPUT" tail="u" head="a" mult="K"/>
</edges></gspn></project>"""
PIPE = """<pnml><net><token id="Default"/>
<place id="q"><capacity><value>3</value></capacity>
<initialMarking><value>Default,0</value></initialMarking></place>
<transition id="in"><timed><value>true</value></timed><rate><value>1</value></rate></transition>
<transition id="out"><timed><value>true</value></timed><rate><value>2</value></rate></transition>
<arc source="in" target="q"><inscription><value>Default,1</value></inscription></arc>
<arc source="q" target="out"><type value="normal"/></arc></net></pnml>"""
ISO = """<pnml xmlns="http://www.pnml.org/version-2009/grammar/pnml">
<net id="n" type="http://www.pnml.org/version-2009/grammar/ptnet"><page id="g">
<place id="a"><initialMarking><text>1</text></initialMarking></place><transition id="t"/>
<page id="h"><referencePlace id="r" ref="a"/><arc id="e" source="r" target="t"/>
<arc id="f" source="t" target="a"/></page></page></net></pnml>"""
DICE = (
    '<toolspecific tool="DICE PNML Extensions" version="0.1">'
    '<value grammar="http://es.unizar.dsico/pnconstants/{}">{}</value></toolspecific>'
)
FILES = {"n.net": NET, "n.pnpro": PNPRO, "n.xml": PIPE, "n.pnml": ISO}
