from prometheus_client.parser import text_string_to_metric_families


def scrape(api):
    """Each sample's value, by its name, or by a tuple of its name and its labels' values."""
    families = text_string_to_metric_families(api.call("GET", "/metrics").text)
    return {
        (sample.name, *sample.labels.values()) if sample.labels else sample.name: sample.value
        for family in families
        for sample in family.samples
    }
