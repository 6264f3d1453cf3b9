"""The registry of predicates, priorities and algorithm providers.

Its operations carry upstream's names. As upstream, registering a name again overwrites it.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from typing import Any

from attrs import Factory, define, evolve, fields, frozen

from legacy_sched.config.policy import Argument, PredicatePolicy, PriorityPolicy
from legacy_sched.documents.document import as_document
from legacy_sched.documents.errors import PolicyError
from legacy_sched.documents.findings import Place, fault
from legacy_sched.documents.structure import structure
from legacy_sched.documents.text import did_you_mean
from legacy_sched.legacy import metadata
from legacy_sched.legacy.adapters import Function, as_predicate, from_map_reduce, from_whole_list
from legacy_sched.legacy.cycle import PluginFactoryArgs, Predicate, Priority
from legacy_sched.legacy.predicates.custom import custom_predicate
from legacy_sched.legacy.priorities import custom_priority

VALID_NAME = "^[a-zA-Z0-9]([-a-zA-Z0-9]*[a-zA-Z0-9])$"

RuleFactory = Callable[[PluginFactoryArgs], Any]


@frozen
class AlgorithmProvider:
    fit_predicate_keys: frozenset[str]
    priority_function_keys: frozenset[str]


@frozen
class Entry:
    """How to make a rule, and what translation may know of it."""

    factory: RuleFactory
    weight: int = 0
    argument: Argument | None = None
    is_built_in: bool = False


@define(eq=False, repr=False)
class Registry:
    predicates: dict[str, Entry] = Factory(dict)
    mandatory_predicates: set[str] = Factory(set)
    priorities: dict[str, Entry] = Factory(dict)
    providers: dict[str, AlgorithmProvider] = Factory(dict)
    predicate_metadata_producer: RuleFactory = metadata.predicate_metadata_producer
    priority_metadata_producer: RuleFactory = metadata.priority_metadata_producer
    # The gates that have been applied to it.
    feature_gates: dict[str, bool] = Factory(dict)
    # For a user's rule, the plugin that takes its place in a translation.
    successors: dict[str, str] = Factory(dict)

    def copy(self) -> "Registry":
        """A registry with the same entries, which changes on its own."""
        twin = Registry()
        twin.restore(self)
        return twin

    def restore(self, saved: "Registry") -> None:
        for field in fields(Registry):
            setattr(self, field.name, copy(getattr(saved, field.name)))

    def register_fit_predicate(self, name: str, predicate: Predicate | Function) -> str:
        rule = as_predicate(name, predicate)
        self.predicates[_valid(name)] = Entry(lambda _: rule, is_built_in=rule.is_built_in)
        return name

    def register_mandatory_fit_predicate(self, name: str, predicate: Predicate | Function) -> str:
        """It is evaluated whatever the Policy or the provider says."""
        self.mandatory_predicates.add(self.register_fit_predicate(name, predicate))
        return name

    def register_fit_predicate_factory(self, name: str, factory: RuleFactory) -> str:
        """`factory(args)` makes the predicate, once for each scheduler."""
        self.predicates[_valid(name)] = Entry(lambda args: as_predicate(name, factory(args)))
        return name

    def register_custom_fit_predicate(self, policy: PredicatePolicy | Mapping[str, Any]) -> str:
        """From an entry of a Policy. One with no argument must name a registered predicate."""
        if not isinstance(policy, PredicatePolicy):
            policy = structure(as_document(policy, "an entry"), PredicatePolicy, PolicyError)
        self.predicates[_valid(policy.name)] = _custom_entry(policy, self.predicates)
        return policy.name

    def remove_fit_predicate(self, name: str) -> None:
        self.predicates.pop(name, None)
        self.mandatory_predicates.discard(name)

    def is_fit_predicate_registered(self, name: str) -> bool:
        return name in self.predicates

    def list_registered_fit_predicates(self) -> list[str]:
        return sorted(self.predicates)

    def register_priority_function(self, name: str, function: Function, weight: int = 1) -> str:
        """`function(pod, nodes)` gives a score for the name of each node."""
        return self.register_priority_function2(name, from_whole_list(name, function), None, weight)

    def register_priority_function2(
        self,
        name: str,
        map_function: Priority | Function,
        reduce_function: Function | None = None,
        weight: int = 1,
    ) -> str:
        """`map_function(pod, node)` scores one node; `reduce_function(pod, scores)` rescales."""
        rule = from_map_reduce(name, map_function, reduce_function)
        entry = Entry(lambda _: rule, _positive(name, weight), is_built_in=rule.is_built_in)
        self.priorities[_valid(name)] = entry
        return name

    def register_priority_config_factory(
        self, name: str, factory: RuleFactory, weight: int = 1
    ) -> str:
        """`factory(args)` makes the map function, or a pair of map and reduce."""

        def make(args: PluginFactoryArgs) -> Priority:
            made = factory(args)
            return from_map_reduce(name, *(made if isinstance(made, tuple) else (made,)))

        self.priorities[_valid(name)] = Entry(make, _positive(name, weight))
        return name

    def register_custom_priority_function(self, policy: PriorityPolicy | Mapping[str, Any]) -> str:
        """From an entry of a Policy. One with no argument only sets the weight."""
        if not isinstance(policy, PriorityPolicy):
            policy = structure(as_document(policy, "an entry"), PriorityPolicy, PolicyError)
        entry = _custom_entry(policy, self.priorities)
        weight = _positive(policy.name, policy.weight)
        self.priorities[_valid(policy.name)] = evolve(entry, weight=weight)
        return policy.name

    def is_priority_function_registered(self, name: str) -> bool:
        return name in self.priorities

    def list_registered_priority_functions(self) -> list[str]:
        return sorted(self.priorities)

    def register_predicate_metadata_producer_factory(self, factory: RuleFactory) -> None:
        """`factory(args)` makes a function of the pod, whose result predicates get as `meta`."""
        self.predicate_metadata_producer = factory

    def register_priority_metadata_producer_factory(self, factory: RuleFactory) -> None:
        self.priority_metadata_producer = factory

    def register_algorithm_provider(
        self, name: str, predicate_keys: Iterable[str], priority_keys: Iterable[str]
    ) -> str:
        provider = AlgorithmProvider(frozenset(predicate_keys), frozenset(priority_keys))
        self.providers[_valid(name)] = provider
        return name

    def get_algorithm_provider(self, name: str) -> AlgorithmProvider:
        if name not in self.providers:
            cause = f'the algorithm provider "{name}" has not been registered'
            known = ", ".join(self.list_algorithm_providers())
            next_step = did_you_mean(name, self.providers) + f"The providers are {known}."
            raise PolicyError(fault("unknown-provider", Place(), cause, next_step, name))
        return self.providers[name]

    def list_algorithm_providers(self) -> list[str]:
        return sorted(self.providers)

    def insert_predicate_key_to_algo_provider(self, provider: str, key: str) -> None:
        self._edit(provider, lambda p: evolve(p, fit_predicate_keys=p.fit_predicate_keys | {key}))

    def remove_predicate_key_from_algo_provider(self, provider: str, key: str) -> None:
        self._edit(provider, lambda p: evolve(p, fit_predicate_keys=p.fit_predicate_keys - {key}))

    def insert_predicate_key_to_algorithm_provider_map(self, key: str) -> None:
        for provider in self.providers:
            self.insert_predicate_key_to_algo_provider(provider, key)

    def remove_predicate_key_from_algorithm_provider_map(self, key: str) -> None:
        for provider in self.providers:
            self.remove_predicate_key_from_algo_provider(provider, key)

    def insert_priority_key_to_algorithm_provider_map(self, key: str) -> None:
        for name, provider in self.providers.items():
            keys = provider.priority_function_keys | {key}
            self.providers[name] = evolve(provider, priority_function_keys=keys)

    def remove_priority_function(self, name: str) -> None:
        """Also from every provider. Upstream has no such call, as its gates work one way only."""
        self.priorities.pop(name, None)
        for key, provider in self.providers.items():
            keys = provider.priority_function_keys - {name}
            self.providers[key] = evolve(provider, priority_function_keys=keys)

    def _edit(self, name: str, change: Callable[[AlgorithmProvider], AlgorithmProvider]) -> None:
        self.providers[name] = change(self.get_algorithm_provider(name))


def arguments_of(policy: PredicatePolicy | PriorityPolicy) -> list[Argument]:
    given = policy.argument
    members = (getattr(given, field.name) for field in fields(type(given))) if given else ()
    return [member for member in members if member is not None]


def entry_for(argument: Argument, is_predicate: bool) -> Entry:
    make = custom_predicate if is_predicate else custom_priority
    return Entry(lambda _: make(argument), argument=argument, is_built_in=True)


def _custom_entry(policy: PredicatePolicy | PriorityPolicy, known: Mapping[str, Entry]) -> Entry:
    if policy.argument is None and policy.name in known:
        return known[policy.name]
    if len(arguments := arguments_of(policy)) == 1:
        return entry_for(arguments[0], isinstance(policy, PredicatePolicy))
    cause = f'"{policy.name}" is not a registered rule, so it needs exactly one argument'
    next_step = did_you_mean(policy.name, known) + "Mend the name or the argument."
    raise PolicyError(fault("unknown-rule", Place(), cause, next_step, policy.name))


def _valid(name: str) -> str:
    if not (isinstance(name, str) and re.fullmatch(VALID_NAME, name)):
        cause = f"{name!r} is not a valid name for a rule or a provider"
        next_step = "Use two or more letters, digits and inner dashes."
        raise PolicyError(fault("bad-name", Place(), cause, next_step, str(name)))
    return name


def _positive(name: str, weight: int) -> int:
    if not isinstance(weight, int) or weight <= 0:
        cause = f"the weight of {name} is {weight!r}"
        raise PolicyError(fault("bad-weight", Place(), cause, "Give a whole number above 0.", name))
    return weight
