//! The queue of pending worker requests, and the replay messages that restore a new worker's state.
//! It calls no browser API.

use futures_channel::oneshot;
use keyheat_messages::msg;
use keyheat_scenario::Diagnostic;
use std::collections::VecDeque;

#[derive(Clone, Debug, PartialEq)]
pub enum WorkerError {
    /// The worker handled the request and rejected its input.
    Rejected(Diagnostic),
    Crashed,
    /// The worker was terminated so that an import could start.
    Preempted,
    Cancelled,
    /// The worker's `BUILD_ID` differs from the page's.
    BuildMismatch,
    /// The tools module could not be fetched.
    DownloadFailed,
    /// The default worker cannot handle the request. The client resends it to the tools worker.
    NeedsTools,
}

impl From<WorkerError> for Diagnostic {
    fn from(error: WorkerError) -> Self {
        match error {
            WorkerError::Rejected(diagnostic) => diagnostic,
            WorkerError::Crashed => msg!("engine-died").into(),
            WorkerError::Preempted => msg!("made-way").into(),
            WorkerError::Cancelled => msg!("reading-cancelled").into(),
            WorkerError::BuildMismatch => msg!("new-release").into(),
            WorkerError::DownloadFailed | WorkerError::NeedsTools => msg!("download-failed").into(),
        }
    }
}

pub type EncodedResponse = Result<Vec<u8>, WorkerError>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RequestId(u32);

#[derive(Clone, Copy, PartialEq)]
pub enum Priority {
    Normal,
    /// Cancelled after a timeout if it blocks an analysis request.
    Background,
}

struct PendingRequest<M> {
    id: RequestId,
    message: M,
    sender: oneshot::Sender<EncodedResponse>,
}

/// `M` is the message that is posted to the worker.
#[derive(Default)]
pub struct Scheduler<M> {
    /// In FIFO order, which is also the response order.
    pending_requests: VecDeque<PendingRequest<M>>,
    /// Sent to each new worker before `pending_requests`.
    replay_messages: Vec<M>,
    last_background_id: Option<RequestId>,
    request_count: u32,
}

impl<M: Clone> Scheduler<M> {
    /// Appends `message`, and returns the receiver of its response.
    pub fn enqueue_request(
        &mut self,
        message: M,
        priority: Priority,
    ) -> oneshot::Receiver<EncodedResponse> {
        let (sender, receiver) = oneshot::channel();
        self.request_count = self.request_count.wrapping_add(1);
        let id = RequestId(self.request_count);
        if priority == Priority::Background {
            self.last_background_id = Some(id);
        }
        self.pending_requests.push_back(PendingRequest {
            id,
            message,
            sender,
        });
        receiver
    }

    pub fn complete_oldest_request(&mut self, response: EncodedResponse) {
        if let Some(request) = self.pending_requests.pop_front() {
            // The caller may have dropped the receiver.
            let _ = request.sender.send(response);
        }
    }

    pub fn fail_pending_requests(&mut self, error: &WorkerError) {
        while !self.pending_requests.is_empty() {
            self.complete_oldest_request(Err(error.clone()));
        }
    }

    /// Returns and clears `last_background_id`, so that at most one timeout is started per request.
    pub fn take_background_id(&mut self) -> Option<RequestId> {
        self.last_background_id.take()
    }

    /// Cancels the request with `id` if the worker is running it. If so, returns true, and the
    /// caller must replace the worker.
    pub fn cancel_running_request(&mut self, id: RequestId) -> bool {
        let is_running = self.pending_requests.front().map(|request| request.id) == Some(id);
        if is_running {
            self.complete_oldest_request(Err(WorkerError::Cancelled));
        }
        is_running
    }

    pub fn is_idle(&self) -> bool {
        self.pending_requests.is_empty()
    }

    /// True if requests are pending and `replay_messages` is empty, so a new worker has no state to
    /// restore.
    pub fn should_preempt(&self) -> bool {
        self.replay_messages.is_empty() && !self.is_idle()
    }

    pub fn get_replay_messages(&self) -> &[M] {
        &self.replay_messages
    }

    pub fn add_replay_message(&mut self, message: M) {
        self.replay_messages.push(message);
    }

    /// Clears `replay_messages`. Returns false if it was already empty.
    pub fn clear_replay_messages(&mut self) -> bool {
        !std::mem::take(&mut self.replay_messages).is_empty()
    }

    /// Queues the replay messages before the pending requests, and returns every message to post
    /// to a new worker.
    pub fn enqueue_replay_messages(&mut self) -> impl Iterator<Item = &M> {
        let unanswered_requests = std::mem::take(&mut self.pending_requests);
        for message in self.replay_messages.clone() {
            drop(self.enqueue_request(message, Priority::Normal));
        }
        for request in unanswered_requests {
            self.pending_requests.push_back(request);
        }
        self.pending_requests.iter().map(|request| &request.message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn poll_response(receiver: &mut oneshot::Receiver<EncodedResponse>) -> Option<EncodedResponse> {
        receiver.try_recv().unwrap()
    }

    fn list_resent_messages(scheduler: &mut Scheduler<&'static str>) -> Vec<&'static str> {
        scheduler.enqueue_replay_messages().copied().collect()
    }

    #[test]
    fn responses_complete_requests_in_order_even_if_a_receiver_is_dropped() {
        let mut scheduler = Scheduler::default();
        drop(scheduler.enqueue_request("first", Priority::Normal));
        let mut second = scheduler.enqueue_request("second", Priority::Normal);
        scheduler.complete_oldest_request(Ok(vec![1]));
        assert_eq!(poll_response(&mut second), None);
        scheduler.complete_oldest_request(Ok(vec![2]));
        assert_eq!(poll_response(&mut second), Some(Ok(vec![2])));
    }

    #[test]
    fn crash_fails_every_pending_request_and_retains_replay_messages() {
        let mut scheduler = Scheduler::default();
        scheduler.add_replay_message("read");
        let receivers = ["a", "b"].map(|name| scheduler.enqueue_request(name, Priority::Normal));
        scheduler.fail_pending_requests(&WorkerError::Crashed);
        for mut receiver in receivers {
            assert_eq!(
                poll_response(&mut receiver),
                Some(Err(WorkerError::Crashed))
            );
        }
        assert_eq!(list_resent_messages(&mut scheduler), ["read"]);
    }

    #[test]
    fn responses_to_replay_messages_do_not_complete_a_resent_request() {
        let mut scheduler = Scheduler::default();
        scheduler.add_replay_message("read");
        scheduler.add_replay_message("commit");
        let mut analysis = scheduler.enqueue_request("analyze", Priority::Normal);
        assert_eq!(
            list_resent_messages(&mut scheduler),
            ["read", "commit", "analyze"]
        );
        for byte in 1..=3 {
            scheduler.complete_oldest_request(Ok(vec![byte]));
        }
        assert_eq!(poll_response(&mut analysis), Some(Ok(vec![3])));
    }

    #[test]
    fn timeout_cancels_only_the_running_background_request() {
        let mut scheduler = Scheduler::default();
        let mut advice = scheduler.enqueue_request("advise", Priority::Background);
        let mut analysis = scheduler.enqueue_request("analyze", Priority::Normal);
        let id = scheduler.take_background_id().unwrap();
        assert_eq!(scheduler.take_background_id(), None);
        assert!(scheduler.cancel_running_request(id));
        assert_eq!(
            poll_response(&mut advice),
            Some(Err(WorkerError::Cancelled))
        );
        assert_eq!(poll_response(&mut analysis), None);
        assert_eq!(list_resent_messages(&mut scheduler), ["analyze"]);
    }

    #[test]
    fn timeout_ignores_a_queued_or_completed_request() {
        let mut scheduler = Scheduler::default();
        drop(scheduler.enqueue_request("export", Priority::Normal));
        drop(scheduler.enqueue_request("advise", Priority::Background));
        let id = scheduler.take_background_id().unwrap();
        assert!(!scheduler.cancel_running_request(id));
        scheduler.complete_oldest_request(Ok(Vec::new()));
        scheduler.complete_oldest_request(Ok(Vec::new()));
        drop(scheduler.enqueue_request("advise", Priority::Background));
        assert!(!scheduler.cancel_running_request(id));
    }

    #[test]
    fn only_a_busy_worker_without_files_is_preempted() {
        let mut scheduler = Scheduler::default();
        assert!(!scheduler.should_preempt());
        drop(scheduler.enqueue_request("analyze", Priority::Normal));
        assert!(scheduler.should_preempt());
        scheduler.add_replay_message("read");
        assert!(!scheduler.should_preempt());
        assert!(scheduler.clear_replay_messages());
        assert!(!scheduler.clear_replay_messages());
        assert!(scheduler.should_preempt());
    }
}
