"""The clinical prose around the values that the rounds ask for."""

import re

from harness.scenario.tasks.generated import Rng

_WORDS = {
    "symptom": "headache|nausea|dizziness on standing|ankle swelling|dry cough|poor sleep|fatigue|back pain",
    "degree": "mild|occasional|moderate|brief|slight|intermittent",
    "when": "in the mornings|after meals|at night|after exercise|at weekends|late in the day",
    "course": "has settled without treatment|is improving|is unchanged|eased with rest|has not come back",
    "drug": "paracetamol|metformin|atorvastatin|omeprazole|levothyroxine|cetirizine|vitamin D",
    "organ": "chest|abdomen|skin|thyroid|gait|peripheral circulation",
    "finding": "unremarkable|normal for age|as at the last examination|without new findings",
    "staff": "Dr Okafor|Dr Lindqvist|Nurse Amari|Dr Castellan|Nurse Whitlock|Dr Varga|Nurse Pell",
    "topic": "salt intake|storing the tablets|the diary|missed doses|home readings|travel costs|alcohol",
    "chore": "freezer calibration|the delegation log|courier bookings|archiving|staff training|parking",
}
_CHOICES = {name: words.split("|") for name, words in _WORDS.items()}
CLINICAL = (
    "The participant describes {degree} {symptom} {when}, which {course}.",
    "Asked directly about {symptom}, they recall {n} episodes since the last contact, mostly {when}.",
    "They go on taking {drug} as their family doctor prescribed, and have not started {drug}.",
    "{staff} found the {organ} {finding}, and saw no reason to change the dose.",
    "We spent {n} minutes on {topic}, and they could repeat the advice in their own words.",
    "The diary has {n} gaps, which they put down to {degree} {symptom}.",
    "A relative asked about {topic}; {staff} will send the leaflet within {n} days.",
    "The {symptom} noted earlier {course}, and {staff} thinks it unlikely to be related to the drug.",
)
OFFICE = (
    "{staff} will look into {chore} within {n} days.",
    "There are {n} open points on {chore}, none of them urgent.",
    "Participants keep asking about {topic}, so {staff} is revising the leaflet.",
    "Please send questions about {chore} to {staff}.",
)


def paragraphs(rng: Rng, sentences: tuple[str, ...], count: int) -> str:
    def word(slot: re.Match[str]) -> str:
        return str(rng.between(2, 12)) if slot[1] == "n" else rng.pick(_CHOICES[slot[1]])

    text = "\n\n".join(" ".join(rng.shuffled(sentences)[:4]) for _ in range(count))
    return re.sub(r"\{(\w+)\}", word, text)
