from .core.errors import InputError
from .core.feedback import Feedback, Review
from .core.languages import LanguagePair
from .core.segment import Choice, Context, ErrorSpan, FuzzyMatch, Judgment, Rejection, Segment, Span, make_corpus
from .engines.engine import Job
from .evaluation.evaluate import Evaluation, evaluate
from .evaluation.report import as_html
from .evaluation.results import Summary
from .evaluation.text import as_text
from .formats.corpus import Corpus
from .formats.export import PairRows, write_export
from .formats.glossaries import read_glossary
from .formats.opening import open_corpus, read_corpus
from .formats.output import write_choices, write_estimates
from .formats.tables.table import Table
from .gateway.launch import review, serve
from .guards.glossary import Glossary
from .localisation.checking import CheckReport, FileCheck, Finding
from .localisation.document import Failure
from .localisation.filling import FileReport
from .localisation.job import FileJob
from .localisation.sample import MemorySample, fetch_candidates, sample_memory
from .metrics.scoring import Score, Scorer, score
from .metrics.significance import Difference
from .model.export import export_pairs
from .model.file import load_model, save_model
from .model.learning.learn import Update, learn
from .model.learning.trial import Trial
from .model.learning.versions import Version, Versions
from .model.model import Model
from .model.training import train
from .pipeline.checkup import EngineCheck, check_engines
from .pipeline.combining import check, combine, route
from .pipeline.config import Config, PairSettings, load_config
from .pipeline.dispatcher import CostEstimate
from .pipeline.options import Options, Result
from .pipeline.repair.stage import Repair
from .pipeline.translator import Translator
from .project.discovery import init_project
from .project.report import LanguageReport, Note, SyncReport
from .project.samples import sample_project
from .project.settings import Project, load_project
from .project.sync import ProjectSync, Workload
from .routing.budget import Budget
from .routing.features import RouterResources
from .routing.router import RouterSettings
from .selection.consistency.report import Inconsistency
from .selection.features import FeatureSettings
from .selection.tournament.classifier import TournamentSettings
from .store.forgetting import forget
from .store.reviews import read_feedback
from .store.spending import Spending

__version__: str
__all__ = [
    "Budget",
    "CheckReport",
    "Choice",
    "Config",
    "Context",
    "Corpus",
    "CostEstimate",
    "Difference",
    "EngineCheck",
    "ErrorSpan",
    "Evaluation",
    "Failure",
    "FeatureSettings",
    "Feedback",
    "FileCheck",
    "FileJob",
    "FileReport",
    "Finding",
    "FuzzyMatch",
    "Glossary",
    "Inconsistency",
    "InputError",
    "Job",
    "Judgment",
    "LanguagePair",
    "LanguageReport",
    "MemorySample",
    "Model",
    "Note",
    "Options",
    "PairRows",
    "PairSettings",
    "Project",
    "ProjectSync",
    "Rejection",
    "Repair",
    "Result",
    "Review",
    "RouterResources",
    "RouterSettings",
    "Score",
    "Scorer",
    "Segment",
    "Span",
    "Spending",
    "Summary",
    "SyncReport",
    "Table",
    "TournamentSettings",
    "Translator",
    "Trial",
    "Update",
    "Version",
    "Versions",
    "Workload",
    "as_html",
    "as_text",
    "check",
    "check_engines",
    "combine",
    "evaluate",
    "export_pairs",
    "fetch_candidates",
    "forget",
    "init_project",
    "learn",
    "load_config",
    "load_model",
    "load_project",
    "make_corpus",
    "open_corpus",
    "read_corpus",
    "read_feedback",
    "read_glossary",
    "review",
    "route",
    "sample_memory",
    "sample_project",
    "save_model",
    "score",
    "serve",
    "train",
    "write_choices",
    "write_estimates",
    "write_export",
]
