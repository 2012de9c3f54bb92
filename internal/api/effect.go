package api

// checkEffects refuses the settings that can have no effect. Whoever wrote one expects
// something of it, and has most likely left out the attribute that it depends on.
func (s WaveformSpec) checkEffects(c *checker) {
	if len(c.problems) > 0 {
		return // A value that is wrong in itself is mended first.
	}
	for name, component := range Sorted(s.Components) {
		at := Path{"components", name}
		known := func(attribute ...string) bool { return !c.unknown.Touch(at.To(attribute...)) }
		refuse := func(attribute, format string, args ...any) {
			c.fail(at.To(attribute), attribute+" can have no effect: "+format, args...)
		}

		if !component.IsJob() && known("filers") && known("licenses") {
			const noJob = "%s has no filers and no licenses, so it is no job and is never queued"
			if component.QueuePriority != nil {
				refuse("queue_priority", noJob, name)
			}
			if component.Throttle != nil {
				refuse("throttle", noJob, name)
			}
		}
		if component.QueuePriority != nil && component.IsJob() && !component.Throttled() {
			refuse("queue_priority", "a REDHAWK component, or one with throttle = false, is never queued or suspended")
		}
		if component.MaxRestarts != nil && Value(component.Restart, "") == RestartNever {
			refuse("max_restarts", `%s has restart = "never"`, name)
		}
		if len(component.SourceExclude) > 0 && component.Source == nil && known("source") && component.Command != nil {
			refuse("source_exclude", "%s has no source", name)
		}
		if component.replicated() || !known("replicas") || !known("per_node") {
			continue
		}
		if role := component.Role; role != nil && role.Group == nil && role.Per == nil && known("role") {
			refuse("role", "without a group it counts only the replicas of %s, which has none", name)
		}
		if len(component.NotWith) == 1 && s.Qualified(component.NotWith[0]) == s.Qualified(name) {
			refuse("not_with", "its own name keeps the replicas of %s apart, and it has none", name)
		}
	}
}
