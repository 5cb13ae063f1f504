//! Runs the steps of a reader concurrently where threads are available. Results are always in the
//! order of their inputs, so they are the same with one thread.

/// The maximum number of items between two threads.
#[cfg(not(target_family = "wasm"))]
const CHANNEL_CAPACITY: usize = 4;

/// Passes the items of `produce` to `consume`, which runs on another thread.
pub fn run_pipeline<T: Send, R>(
    produce: impl FnOnce(&mut dyn FnMut(T)) -> R,
    consume: impl FnMut(T) + Send,
) -> R {
    #[cfg(target_family = "wasm")]
    return produce(&mut { consume });
    #[cfg(not(target_family = "wasm"))]
    std::thread::scope(|scope| {
        let (sender, receiver) = std::sync::mpsc::sync_channel(CHANNEL_CAPACITY);
        scope.spawn(move || receiver.into_iter().for_each(consume));
        produce(&mut move |item| drop(sender.send(item)))
    })
}

/// Passes each of `inputs` to `transform`, which runs on another thread, and its result to
/// `consume`. Stops at the first error.
pub(super) fn transform_in_background<I: Send, O: Send, E>(
    inputs: impl Iterator<Item = I>,
    transform: impl FnMut(I) -> O + Send,
    consume: impl FnMut(O) -> Result<(), E>,
) -> Result<(), E> {
    #[cfg(target_family = "wasm")]
    return inputs.map(transform).try_for_each(consume);
    #[cfg(not(target_family = "wasm"))]
    {
        let (mut inputs, mut consume) = (inputs, consume);
        let first_inputs: Vec<I> = inputs.by_ref().take(CHANNEL_CAPACITY).collect();
        if first_inputs.len() < 2 {
            let mut outputs = first_inputs.into_iter().map(transform);
            return outputs.try_for_each(consume);
        }
        std::thread::scope(|scope| {
            let (input_sender, input_receiver) = std::sync::mpsc::channel();
            let (output_sender, output_receiver) = std::sync::mpsc::channel();
            scope.spawn(move || {
                let mut outputs = input_receiver.into_iter().map(transform);
                _ = outputs.try_for_each(|output| output_sender.send(output));
            });
            let mut pending_count = first_inputs.len();
            for input in first_inputs {
                _ = input_sender.send(input);
            }
            // `recv` fails only if the other thread panicked, which `scope` propagates.
            while pending_count > 0
                && let Ok(output) = output_receiver.recv()
            {
                match inputs.next() {
                    Some(input) => _ = input_sender.send(input),
                    None => pending_count -= 1,
                }
                consume(output)?;
            }
            Ok(())
        })
    }
}

/// Calls `process` for each of `items`, on all cores.
pub fn for_each_parallel<T: Send>(items: &mut [T], process: impl Fn(&mut T) + Sync) {
    #[cfg(target_family = "wasm")]
    items.iter_mut().for_each(process);
    #[cfg(not(target_family = "wasm"))]
    {
        use std::sync::{LazyLock, Mutex};
        static CORE_COUNT: LazyLock<usize> =
            LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        let thread_count = items.len().min(*CORE_COUNT);
        let queue = Mutex::new(items.iter_mut());
        let process_queue = || std::iter::from_fn(|| queue.lock().ok()?.next()).for_each(&process);
        std::thread::scope(|scope| {
            for _ in 1..thread_count {
                scope.spawn(process_queue);
            }
            process_queue();
        });
    }
}
