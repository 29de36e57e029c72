from pathlib import Path

import ringcut

client = ringcut.Client()  # http://localhost:8080, or $RINGCUT_URL
images = sorted(Path("stack/images").glob("*.png"))  # paths or arrays
first = client.segment(images[0])
job = client.propagate(images, template=first, template_slice=0)
print(job.labels().shape, "worth checking:", job.result["worth_checking"])
job.save("labels.tif")
