local threads = 0

function setup(thread)
  thread:set('id', threads)
  threads = threads + 1
end

function post(path, body, token)
  local headers = {['Content-Type'] = 'application/json', Authorization = token and 'Bearer ' .. token}
  return wrk.format('POST', path, headers, body)
end

function done(summary, latency)
  local e = summary.errors
  print(string.format('totals %d %d %d %d', summary.requests, summary.duration,
    latency:percentile(99), e.connect + e.read + e.write + e.status + e.timeout))
end
