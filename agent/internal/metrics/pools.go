package metrics

import "terraform-provider-rh/internal/api"

var (
	filerState    = gauge("rh_filer_state", "1 for the band that the filer's latency is in.", "filer", "state")
	filerMeasured = gauge("rh_filer_measured", "1 while the filer has a fresh measurement.", "filer")
	filerLatency  = gauge("rh_filer_latency_seconds", "The filer's filtered latency.", "filer")
	filerLimit    = gauge("rh_filer_job_limit", "Jobs that may run; absent while none is held back.", "filer")
	filerJobs     = gauge("rh_filer_jobs", "Jobs that use the filer.", "filer", "state")

	licenseSeats     = gauge("rh_license_seats", "Size of the licence pool.", "license")
	licenseUsedSeats = gauge("rh_license_used_seats", "Licences that jobs hold.", "license")
	licenseFreeSeats = gauge("rh_license_free_seats", "Seats that the licence server has free; absent without a recent count.", "license")
	licenseFailing   = gauge("rh_license_count_failing", "1 while jobs wait because the free seats cannot be counted.", "license")
)

func (s scrape) filer(f api.FilerStatus) {
	oneOf(s, filerState, f.Name, f.State, api.FilerOpenLoop, api.FilerSteady, api.FilerFeedbackLoop, api.FilerPreemption)
	s.add(filerMeasured, oneIf(f.LatencyMS != nil), f.Name)
	if f.LatencyMS != nil {
		s.add(filerLatency, *f.LatencyMS/1000, f.Name)
	}
	if f.Limit != nil {
		s.add(filerLimit, float64(*f.Limit), f.Name)
	}
	s.add(filerJobs, float64(f.Running), f.Name, "running")
	s.add(filerJobs, float64(f.Queued), f.Name, "queued")
	s.add(filerJobs, float64(f.Suspended), f.Name, "suspended")
}

func (s scrape) license(l api.LicenseStatus) {
	s.add(licenseSeats, float64(l.Total), l.Name)
	s.add(licenseUsedSeats, float64(l.Used), l.Name)
	s.add(licenseFailing, oneIf(l.Problem != ""), l.Name)
	if l.Free != nil {
		s.add(licenseFreeSeats, float64(*l.Free), l.Name)
	}
}
