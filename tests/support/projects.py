"""A project in a folder, synced in the test's process through engines that say what they were asked."""

import json

from support.engines import config_of, scripted

import hexapla

ENGLISH = {"open": "Open the file", "delete": "Delete the file", "greet": "Hello, {name}"}


def marked(text):
    return f"~{text}"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content, indent=2) + "\n").encode())


def declare(folder, files=(("en.json", "{lang}.json"),), targets=("de", "pl"), more=""):
    tables = "".join(f"[[project.files]]\nsource = '{source}'\ntarget = '{target}'\n" for source, target in files)
    write(folder / "hexapla.toml", f"[project]\nsource = 'en'\ntargets = {json.dumps(targets)}\n{tables}{more}")


class Repository:
    def __init__(self, folder, files=(("en.json", "{lang}.json"),), targets=("de", "pl"), more=""):
        self.folder = folder
        declare(folder, files, targets, more)

    @classmethod
    def at(cls, folder):
        """One that is there already."""
        repo = cls.__new__(cls)
        repo.folder = folder
        return repo

    def __setitem__(self, name, content):
        write(self.folder / name, content)

    def __getitem__(self, name):
        text = (self.folder / name).read_bytes().decode()
        return json.loads(text) if name.endswith(".json") else text

    def edit(self, name, old, new):
        text = (self.folder / name).read_bytes().decode()
        assert old in text, text
        self[name] = text.replace(old, new)

    def job(self, *languages, **options):
        return hexapla.ProjectSync(hexapla.load_project(self.folder / "hexapla.toml"), *languages, **options)

    def check(self):
        return self.job().check()

    def sync(self, answer=marked, languages=(), *, engine=None, cache=False, **options):
        """The report on the first language. With no cache, `asked` shows all that a run needs."""
        engine = engine or scripted("a", answer)
        with hexapla.Translator(config_of(self.folder, engine), cache=cache) as translator:
            self.report = self.job(languages, **options).run(translator)
        self.asked = sorted((job.target, text) for texts, job in engine.calls for text in texts)
        return self.report.languages[0]

    def files(self):
        paths = (path for path in sorted(self.folder.rglob("*")) if path.is_file())
        names = {path.relative_to(self.folder).as_posix(): path for path in paths}
        return {
            name: path.read_bytes()
            for name, path in names.items()
            if not name.startswith((".hexapla/", ".git/", "data/"))
        }

    def authors(self, language="de"):
        """By key, as the lock has them."""
        rows = (line.split("\t") for line in self["hexapla.lock"].split("\n") if "\t" in line)
        marks = ((json.loads(row[1]), mark) for row in rows if len(row) < 6 for mark in row[3].split())
        return {key: mark.split(":")[1] for key, mark in marks if mark.startswith(f"{language}:") and key != "layout"}

    def assert_settled(self):
        """Also as a fresh clone would find, which has no data folder."""
        before = self.files()
        for path in self.folder.glob(".hexapla/sync/*"):
            path.unlink()
        assert self.check().passes, self.check().as_text()
        self.sync()
        assert (self.asked, self.report.written, self.files()) == ([], [], before)


def notes(report, kind):
    return [note for note in report.notes if note.kind == kind]
