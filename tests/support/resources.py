"""Model-written samples of the formats with keys, and ways to change their translations with no pipeline.

In each, the key "first" has the text "Open the door", with the comment "A button" where the format has comments.
"""

import json

from hexapla.core.languages import parse_pair
from hexapla.localisation.document import UnitTranslation
from hexapla.localisation.registry import read_source

I18NEXT = """\
{
  "first": "Open the door",
  "menu": {
    "save": "Save \\"{{name}}\\" in the caf\\u00e9",
    "size": 12,
    "file_one": "{{count}} new file",
    "file_other": "{{count}} new files",
    "place_ordinal_one": "The {{count}}st house",
    "place_ordinal_two": "The {{count}}nd house",
    "place_ordinal_few": "The {{count}}rd house",
    "place_ordinal_other": "The {{count}}th house"
  },
  "days": ["The first day", "The second day"],
  "empty": "",
  "last": "Close the window"
}
"""
ICU = """\
{
\t"first": "Open the door",
\t"cats": "The house has {n, plural, =0 {no cats} one {# cat} other {# cats}} today",
\t"hello": "Don't wait for {name}",
\t"last": "Close the window"
}"""
EXTENSION = """\
{
  // Browsers allow comments.
  "first": {"message": "Open the door", "description": "A button"},
  "hello": {
    "message": "Good morning, $USER$",
    "placeholders": {"user": {"content": "$1", "example": "The dog"}}
  },
  "last": {"message": "Close the window"}
}
"""
ARB = """\
{
  "@@locale": "en",
  "first": "Open the door",
  "@first": {"description": "A button"},
  "cats": "{n, plural, one{{n} cat} other{{n} cats}}",
  "@cats": {"placeholders": {"n": {"type": "int"}}},
  "hello": "Don't wait for {name}",
  "last": "Close the window"
}
"""
RAILS = """\
# The words of the shop.
---
en:
  # A button
  first: Open the door
  common: &common
    save: 'Save the %{name}''s café 😀'  # after
    size: 12
  form:
    <<: *common
    help: |
      The first line
      and the second line
    note: >-
      A long
      sentence

  # The rest

  files:
    zero: No files
    one: "One file"
    other: "%{count} files"
  days: [~, The first day, "The second day"]
  order:
  - :day
  - :month
  steps:
    - title: The first step
      done: false
    - title: The second step
  last: Close the window
"""
ANDROID = """\
<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE resources [<!ENTITY app "Hortus">]>
<!-- The words of the shop. -->
<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
    <!-- A button -->
    <string name="first">Open the door</string>
    <string name="address" translatable="false">the house</string>
    <string name="same">@string/first</string>
    <color name="red">#ff0000</color>

    <string name="quoted">"Don't  wait" for the \\"dog\\" &amp; the café\\n</string>
    <string name="styled">Save the <b>big</b> file of <xliff:g id="name">%1$s</xliff:g> in &app;</string>
    <string name="html"><![CDATA[Read the <a href=\\"x\\">book</a>]]></string>
    <string name="sale">The price is 50% lower</string>
    <plurals name="files">
        <item quantity="one">One file</item>
        <item quantity="other"><xliff:g id="count">%d</xliff:g> files</item>
    </plurals>
    <string-array name="days">
        <item>The first day</item>
        <item>@string/first</item>
        <item>The second day</item>
    </string-array>
    <string name="last">Close the window</string>
</resources>
"""
STRINGS = """\
/* The words of the shop. */

/* A button */
"first" = "Open the door";

/* No comment provided by engineer. */
"save %@" = "Save \\"%@\\" in the caf\\U00E9, 100%%\\n";

bare = "The price is 50% lower"; // after

"last" = "Close the window";
"""
STRINGSDICT = """\
<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
\t<!-- A button -->
\t<key>first</key>
\t<dict>
\t\t<key>NSStringLocalizedFormatKey</key>
\t\t<string>Open the door</string>
\t</dict>
\t<key>files</key>
\t<dict>
\t\t<key>NSStringLocalizedFormatKey</key>
\t\t<string>%#@count@</string>
\t\t<key>count</key>
\t\t<dict>
\t\t\t<key>NSStringFormatSpecTypeKey</key>
\t\t\t<string>NSStringPluralRuleType</string>
\t\t\t<key>NSStringFormatValueTypeKey</key>
\t\t\t<string>ld</string>
\t\t\t<key>one</key>
\t\t\t<string>%ld file</string>
\t\t\t<key>other</key>
\t\t\t<string>%ld files</string>
\t\t</dict>
\t</dict>
\t<key>last</key>
\t<dict>
\t\t<key>NSStringLocalizedFormatKey</key>
\t\t<string>Close the window</string>
\t</dict>
</dict>
</plist>
"""


def string_unit(value, state="translated"):
    return {"stringUnit": {"state": state, "value": value}}


def catalogue(strings):
    return json.dumps({"sourceLanguage": "en", "strings": strings, "version": "1.0"}, indent=2, separators=(",", " : "))


_FILES = {"variations": {"plural": {"one": string_unit("%arg file"), "other": string_unit("%arg files")}}}
XCSTRINGS = catalogue(
    {
        "Hortus": {"shouldTranslate": False},
        "Save %@": {},
        "files": {
            "localizations": {
                "en": string_unit("The house has %#@all.files@")
                | {"substitutions": {"all.files": {"argNum": 1, "formatSpecifier": "lld", **_FILES}}}
            }
        },
        "first": {
            "comment": "A button",
            "localizations": {"en": string_unit("Open the door"), "fr": string_unit("Ouvrir")},
        },
        "last": {"localizations": {"en": string_unit("Close the window")}},
    }
).replace('"Save %@" : {}', '"Save %@" : {\n\n    }')
PROPERTIES = """\
# The words of the shop.

# A button
first = Open the door
save\\ as:Don''t save {0} in the caf\\u00e9
long The first line \\
    and the second line
empty=
last=Close the window
"""
FLUENT = """\
### The words of the shop.

-brand = Hortus
    .gender = masculine

# A button
first = Open the door
save = Don't save { $name } in the { -brand } café
    .title = The big button
    .accesskey = S
files =
    The house has { $count ->
        [0] no files
        [one] one file
       *[other] { $count } files
    } today
settings = { PLATFORM() ->
   *[other] The options
    [macos] The preferences
}
braces = The first { "{" } line
    and the second line
last = Close the window
"""
RESX = """\
<?xml version="1.0" encoding="utf-8"?>
<root>
  <resheader name="resmimetype">
    <value>text/microsoft-resx</value>
  </resheader>
  <resheader name="version">
    <value>2.0</value>
  </resheader>
  <resheader name="reader">
    <value>System.Resources.ResXResourceReader, System.Windows.Forms</value>
  </resheader>
  <resheader name="writer">
    <value>System.Resources.ResXResourceWriter, System.Windows.Forms</value>
  </resheader>
  <data name="first" xml:space="preserve">
    <value>Open the door</value>
    <comment>A button</comment>
  </data>
  <data name="save" xml:space="preserve">
    <value>Save {0:N2} &lt; {{the}} café</value>
  </data>
  <data name="&gt;&gt;button.Name" xml:space="preserve">
    <value>the button</value>
  </data>
  <data name="last" xml:space="preserve">
    <value>Close the window</value>
  </data>
</root>
"""
KEYED = {
    "i18next.json": I18NEXT,
    "icu.json": ICU,
    "messages.json": EXTENSION,
    "a.arb": ARB,
    "a.yml": RAILS,
    "a.xml": ANDROID,
    "a.strings": STRINGS,
    "a.stringsdict": STRINGSDICT,
    "a.xcstrings": XCSTRINGS,
    "a.properties": PROPERTIES,
    "a.ftl": FLUENT,
    "a.resx": RESX,
}


def units_of(source, target=None, language="en-es"):
    return {unit.context.key: unit for unit in read_source(source).target(target).units(parse_pair(language))}


def update(source, target, answer, language="en-es", drop=()):
    """Fills each unit for which `answer` gives a content, drops what is obsolete, and returns the new text."""
    file, pair = read_source(source).target(target), parse_pair(language)
    for unit in list(file.units(pair)):
        if (content := answer(unit)) is not None:
            unit.fill(UnitTranslation([content], "", machine=False), ())
    file.drop([*file.obsolete(pair), *drop])
    target.parent.mkdir(exist_ok=True)
    file.write(target)
    return target.read_bytes().decode(errors="replace")


def copy(unit):
    return unit.sources[0]


def lacking(unit):
    return unit.sources[0] if unit.status == "wanted" else None


def only(key, text):
    return lambda unit: [text] if unit.context.key == key else None
