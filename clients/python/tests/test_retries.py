import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import ringcut


def relay(listener, port):
    """Passes two connections on, and breaks the first when its answer starts."""

    def send_on(source, target):
        while chunk := source.recv(65536):
            target.sendall(chunk)

    for is_broken in (True, False):
        with listener.accept()[0] as near, socket.create_connection(("127.0.0.1", port)) as far:
            answers = threading.Thread(target=send_on, args=(far, near))
            if is_broken:
                request = b""
                while not request.endswith(b"--\r\n"):
                    request += near.recv(65536)
                far.sendall(request)
                assert far.recv(12) == b"HTTP/1.1 202"
            else:
                answers.start()
                send_on(near, far)
                far.shutdown(socket.SHUT_WR)
                answers.join()


def test_a_lost_answer_makes_no_second_job(client, service, images):
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as threads:
        relaying = threads.submit(relay, listener, int(service.url.rpartition(":")[2]))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        with ringcut.Client(url, "key-of-the-tests") as relayed:
            job = relayed.segment(images[0])
        relaying.result()
    assert [found.id for found in client.jobs()] == [job.id]


def test_waiting_outlasts_a_crash(client, service, images, truth):
    job = client.propagate([*images, *images[::-1]] * 3, truth[0], 0, wait=False)
    service.kill()
    restart = threading.Timer(0.3, service.start)
    restart.start()
    assert len(job.wait().labels()) == 72
    restart.join()


def test_a_service_that_stays_away_is_an_error(service):
    known = ringcut.Client(service.url, "key-of-the-tests", retry_for=0.3)
    assert list(known.jobs()) == []
    service.kill()
    for client in (known, ringcut.Client(service.url, retry_for=1e9)):
        with pytest.raises(ringcut.Unreachable, match=service.url):
            list(client.jobs())
    service.start()
