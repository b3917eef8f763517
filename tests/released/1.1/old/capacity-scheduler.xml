<?xml version="1.0" encoding="UTF-8"?>
<!-- Queues for model.uml: loads below a parent queue, and analysts who share theirs fairly. -->
<configuration>
  <property>
    <name>yarn.scheduler.capacity.maximum-am-resource-percent</name>
    <value>0.2</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.queues</name>
    <value>batch,adhoc</value>
  </property>

  <property>
    <name>yarn.scheduler.capacity.root.batch.capacity</name>
    <value>70</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.batch.queues</name>
    <value>etl,backfill</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.batch.etl.capacity</name>
    <value>80</value>
    <description>80 % of its parent is 56 % of the cluster.</description>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.batch.etl.user-limit-factor</name>
    <value>2</value>
    <description>With the default of 1, a load could not borrow from an idle queue.</description>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.batch.backfill.capacity</name>
    <value>20</value>
  </property>

  <property>
    <name>yarn.scheduler.capacity.root.adhoc.capacity</name>
    <value>30</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.adhoc.maximum-capacity</name>
    <value>60</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.adhoc.ordering-policy</name>
    <value>fair</value>
  </property>
</configuration>
